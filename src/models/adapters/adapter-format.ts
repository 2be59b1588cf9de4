/** What a library's way of saving adapters must tell, so that one routine can apply them all. */
import type { SourceFile } from '../../data/files';
import type { Stored } from '../weights/formula';

export type AdapterTensor = Stored<SourceFile>;

/** `left` times `right` is the update; `lengths` are DoRA's; `bias` is added to the module's. */
export type Role = 'left' | 'right' | 'lengths' | 'bias';

export interface Layout {
  /** Whether the update is the transpose of the factors' product. */
  isTransposed: boolean;
  /** What DoRA's lengths belong to, in the tensor as it is stored. */
  axis: 'rows' | 'columns';
}

/** GPT-2's Conv1D modules store their weights as [input, output]. */
export type ModuleKind = 'linear' | 'conv1d' | 'embedding';

export interface Replacement {
  tensor: string;
  isCopy: boolean;
  rows?: number[];
}

export interface AdapterFormat {
  weightsFile: string;
  isDora: boolean;
  /** Whether an update to an embedding reaches the head that is tied to it. */
  updatesTiedHead: boolean;
  /**
   * What a tensor in the file is: a part of a module's update, or a tensor that replaces the model's or some of its
   * `rows`. A replacement that `isCopy` was trained apart from the tensor that it is tied to.
   */
  meaningOf(key: string): { module: string; role: Role } | Replacement;
  settingsOf(module: string): { rank: number; scale: number };
  layoutOf(kind: ModuleKind): Layout;
}
