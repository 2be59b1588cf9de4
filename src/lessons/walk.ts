/** A lesson as the page shows it: a guided walk, in steps, through the lesson's recorded result. */
import type { FileStamp } from '../data/files';
import type { Example } from '../report/report';
import type { ResultView } from '../report/view';
import type { ItemQuery } from '../result/items/browse';
import type { Study } from '../study/study';
import type { LessonName } from './names';
import type { Question } from './question';

export interface ReadyStudy {
  title: string;
  note: string;
  study: Study;
}

export type Exhibit =
  | { kind: 'prediction'; question: string; options: string[]; right: number; explanation: string }
  | { kind: 'run' | 'matrix' | 'transfer' | 'working' | 'report' }
  | { kind: 'example'; example: Example }
  | { kind: 'recap'; points: string[] }
  | { kind: 'figures'; names: string[] }
  | { kind: 'items'; query: ItemQuery }
  | { kind: 'table'; title: string; heading: string[]; rows: string[][] }
  /** `words` are those that the model knows, if it knows few. */
  | { kind: 'question'; examples: Question[]; words?: string[] }
  | { kind: 'studies'; studies: ReadyStudy[] };

export interface Step {
  /** It appears in links that teachers hand out, so it must not change. */
  slug: string;
  label: string;
  title: string;
  paragraphs: string[];
  /** These follow the first exhibit, and say what it showed. */
  findings?: string[];
  mistake?: string;
  cut: string;
  exhibits: Exhibit[];
}

export interface Script {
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
