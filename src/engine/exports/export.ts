import type { Folder } from '../../data/files';
import type { Precision } from '../../requests/engine';
import type { Checkpoint } from '../checkpoint/checkpoint';
import type { TokenizerSetup } from '../text/tokenizer';

export interface ExportBlueprint {
  kind: 'export';
  tokenizer: TokenizerSetup & { file: number; size: number };
}

/** Undefined where the folder has safetensors weights, or no ONNX export. */
export const openExport: (
  folder: Folder,
  precision: Precision,
) => Promise<Checkpoint<ExportBlueprint> | undefined> = async () => undefined;
