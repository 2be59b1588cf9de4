/**
 * What belongs to what in the page.
 *
 * A draft is a study with the files that its paths stand for. A drop belongs to what is on show: to the draft, to the
 * study of a result, or else to a new study. A file serves only the draft that it was dropped on, under the path that
 * names it; another draft gets it only by its hash. A draft that gives way to another is set aside with its files, and
 * can be taken up again. A run replaces a result only with one that holds all of it.
 */
import type { DroppedFolder } from '../data/drop';
import type { FileStamp } from '../data/files';
import type { FolderNote } from '../models/trainer/trainer-folder';
import { isSame } from '../common/same';
import type { Study } from '../study/study';
import { DroppedImages } from './drops/dropped-images';

/** What a draft knows of its files. A result keeps a copy, for when its study is taken up again. */
export interface DraftFiles {
  /** Whether the draft's paths mean the served study's files. Another study may use the same names for others. */
  usesServedFiles: boolean;
  /** The hash of the data set behind each reference. */
  data: Map<string, string>;
  /** Of the trainers' folders that were dropped. */
  notes?: FolderNote[];
  /** Every snapshot that a drop has offered, so that a new one is told from one that the user removed. */
  offered?: string[];
  /** The dropped folder of the study's file, or "" for a study that came with none. Absent for one that was built here. */
  home?: string;
}

/** Kept in the database's `state`, so its fields are a stored format. */
export interface DraftState extends DraftFiles {
  draft: Study;
  /** The study that was served when this was stored. */
  origin?: Study;
  /** What each reference held when this study was last run. */
  expected: Map<string, FileStamp[]>;
  /** The result that has this very study and data. */
  resultId?: string;
  /** The study was made of dropped predictions, and has not been edited or run since. */
  isImport?: boolean;
  /** The study as it was before it was given a kind. */
  beforeKind?: Study;
  /** A run that has not ended. It resumes unasked only if it made progress, so that a crash cannot repeat forever. */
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

export function freshState(draft: Study, origin: Study | undefined): DraftState {
  const home = isEmpty(draft) ? undefined : '';
  return { draft, origin, home, usesServedFiles: isSame(draft, origin), data: new Map(), expected: new Map() };
}

export function filesOf({ usesServedFiles, data, notes, offered, home }: DraftState): DraftFiles {
  return { usesServedFiles, data: new Map(data), notes, offered, home };
}
