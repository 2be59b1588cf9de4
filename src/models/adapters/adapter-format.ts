/** How one library saves adapters. To add a library, write a function from its config to this, as mlx.ts does. */

/** The update is `left` times `right`. `lengths` are DoRA's magnitudes, and `bias` is added to the module's bias. */
export type Role = 'left' | 'right' | 'lengths' | 'bias';

/** GPT-2's Conv1D modules store their weights as [input, output]. */
export type ModuleKind = 'linear' | 'conv1d' | 'embedding';

/** A saved tensor that replaces one of the base's, or only some `rows` of it. */
export interface Replacement {
  tensor: string;
  /** It was trained as a separate copy, so it is not tied to the embedding or the head any longer. */
  isCopy: boolean;
  rows?: number[];
}

export interface AdapterFormat {
  weightsFile: string;
  isDora: boolean;
  /** Whether an update to an embedding also changes the head that is tied to it. */
  updatesTiedHead: boolean;
  /** Says what a tensor in the file is: a part of a module's low-rank update, or a replacement. */
  meaningOf(key: string): { module: string; role: Role } | Replacement;
  settingsOf(module: string): { rank: number; scale: number };
  /** Whether the update is the transpose of the factors' product, and which axis DoRA's magnitudes belong to. */
  layoutOf(kind: ModuleKind): { isTransposed: boolean; axis: 'rows' | 'columns' };
}
