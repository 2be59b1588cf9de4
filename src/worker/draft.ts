/**
 * A draft is a study under edit, with the files that its paths stand for. A file serves only the draft that it was
 * dropped on, and another draft gets it only by its hash. A replaced draft is set aside, and can be reopened.
 */
import type { DroppedFolder } from '../data/drop';
import type { FileStamp } from '../data/files';
import type { FolderNote } from '../models/trainer/trainer-folder';
import { isSame } from '../common/same';
import type { Study } from '../study/study';
import { DroppedImages } from './drops/dropped-images';

/** What a draft knows of its files. A result keeps a copy, for when its study is reopened. */
export interface DraftFiles {
  /** Whether the draft's paths mean the served study's files. Another study may use the same names for others. */
  usesServedFiles: boolean;
  /** The hash of the data set behind each reference. */
  data: Map<string, string>;
  /** What was found in the trainers' folders that were dropped. */
  notes?: FolderNote[];
  /** Every snapshot that a drop has offered, to tell a new one from one that the user removed. */
  offered?: string[];
  /** The dropped folder of the study's file, or "" if it had none. A study that was built in the page has no home. */
  home?: string;
}

/** This is stored in the database, so its fields must keep their names. */
export interface DraftState extends DraftFiles {
  draft: Study;
  /** The study that was served when this was stored. */
  origin?: Study;
  /** The hashes of each reference's files when this study was last run. */
  expected: Map<string, FileStamp[]>;
  /** The result that has this very study and data. */
  resultId?: string;
  /** The study was made of dropped predictions, and has not been edited or run since. */
  isImport?: boolean;
  /** The study as it was before it was given a kind. */
  beforeKind?: Study;
  /** A run that has not ended. It resumes by itself only if it made progress, so that a crash cannot loop. */
  unfinished?: { id: string; shouldResume: boolean };
  /** In milliseconds since 1970. */
  savedAt?: number;
}

/** Checkpoints and images are too large to store, so they last as long as the tab. */
export interface Draft {
  state: DraftState;
  folders: Map<string, DroppedFolder>;
  images: DroppedImages;
}

export const draftOf = (state: DraftState): Draft => ({ state, folders: new Map(), images: new DroppedImages() });

export const isEmpty = ({ stages, tasks }: Study): boolean => stages.length + tasks.length === 0;

/** `origin` is the study that the local server serves. */
export function newDraft(draft: Study, origin: Study | undefined): Draft {
  const home = isEmpty(draft) ? undefined : '';
  return draftOf({ draft, origin, home, usesServedFiles: isSame(draft, origin), data: new Map(), expected: new Map() });
}

export function filesOf({ usesServedFiles, data, notes, offered, home }: DraftState): DraftFiles {
  return { usesServedFiles, data: new Map(data), notes, offered, home };
}
