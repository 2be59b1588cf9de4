import type { DroppedFile } from '../../data/drop';
import type { Workspace } from '../workspace';

/** One drop on its way into the draft. Each step of `intake.ts` takes its share, and adds to `tables` and `notices`. */
export interface Drop {
  workspace: Workspace;
  images: DroppedFile[];
  /** Everything but the images. */
  files: DroppedFile[];
  /** The files that the study names so far, by their references. */
  tables: Map<string, DroppedFile>;
  /** It brought a trainer's output to a study that had no stages. */
  startsCheckup?: boolean;
  /** What the user should be told. */
  notices: string[];
}
