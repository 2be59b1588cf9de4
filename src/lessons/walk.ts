/** A guided walk over a recording. It is worked out when the page is built, so every figure in it is the recording's. */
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
  /** A scene is a lesson's image, by its reference. Without scenes, the student writes a sentence. */
  | { kind: 'question'; example: string; scenes?: string[] }
  | { kind: 'studies'; studies: ReadyStudy[] };

export interface Step {
  /** In its link, which is a public contract. */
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
  /** Says what a run fetches. */
  download: string;
  onHub: UsedFolder[];
  cuts: Record<string, { label: string; view: ResultView }>;
}
