/** A lesson as the page shows it: a guided walk, in steps, through the lesson's recorded result. */
import type { FileStamp } from '../data/files';
import type { ResultView } from '../report/view';
import type { ItemQuery } from '../result/items/browse';
import type { Study } from '../study/study';
import type { LessonName } from './names';

export interface ReadyStudy {
  title: string;
  note: string;
  study: Study;
}

export type Exhibit =
  | { kind: 'prediction'; question: string; options: string[]; right: number; explanation: string }
  | { kind: 'run' | 'matrix' | 'transfer' | 'working' }
  | { kind: 'figures'; names: string[] }
  | { kind: 'items'; query: ItemQuery }
  | { kind: 'table'; title: string; heading: string[]; rows: string[][] }
  /** A scene is the reference of one of the lesson's images. Without scenes, the student writes a sentence. */
  | { kind: 'question'; example: string; scenes?: string[] }
  | { kind: 'studies'; studies: ReadyStudy[] };

export interface Step {
  /** It appears in links that teachers hand out, so it must not change. */
  slug: string;
  label: string;
  title: string;
  paragraphs: string[];
  mistake?: string;
  cut: string;
  exhibits: Exhibit[];
}

export interface Script {
  title: string;
  lead: string;
  steps: Step[];
}

/** A checkpoint's folder, with the files that a run reads. */
export interface UsedFolder {
  reference: string;
  files: FileStamp[];
}

export interface Walk extends Script {
  lesson: LessonName;
  /** A sentence that says what a run downloads. */
  download: string;
  onHub: UsedFolder[];
  cuts: Record<string, { label: string; view: ResultView }>;
}
