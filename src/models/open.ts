/**
 * This folder turns a model's files into named tensors, a config and a tokenizer. It reads only configs and headers,
 * so most faults are found before any weights are downloaded. Running a model is the job of engine/.
 */
import type { Folder } from '../data/files';
import type { Precision } from '../requests/engine';
import type { Assembly } from './assembly';
import type { Checkpoint } from './checkpoint';
import { openGguf } from './gguf/folder';
import { openExport } from './onnx-export/export';
import { missingWeights, openPyTorchModel, openSafetensors } from './transformers-folder';

/** Adapters and merges apply to an assembly's tensors. An export is a finished graph, and runs only as it is. */
export type OpenedModel = Assembly | Checkpoint;

/** Opens a folder's model, or returns undefined if the folder has none in this format. */
type Format = (folder: Folder, precision: Precision) => Promise<OpenedModel | undefined>;

/** To add a format, list it here. If a folder holds several, the first one is used. */
const FORMATS: Format[] = [openSafetensors, openExport, openPyTorchModel, openGguf];

/** `precision` chooses the file where a model is stored in several quantizations. */
export async function openModel(folder: Folder, precision: Precision): Promise<OpenedModel> {
  for (const open of FORMATS) {
    const model = await open(folder, precision);
    if (model) return model;
  }
  throw await missingWeights(folder);
}
