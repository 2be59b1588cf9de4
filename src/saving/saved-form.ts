/**
 * The door of this folder. It turns a stage into the folder that PEFT or transformers would write. Nothing is written
 * here: the files compute their bytes when they are read, so they can be scored, or copied out a chunk at a time.
 */
import { InputError } from '../common/errors';
import type { Folder, SourceFile } from '../data/files';
import { hubReference, joinPath } from '../data/references';
import type { Adapter } from '../engine/backend';
import { hiderOf } from '../result/shareable';
import type { WeightsStage } from '../run/stages/source';
import { adapterFiles, plainLoras } from './adapter';
import { companionFiles } from './companions';
import { checkpointUnder } from './complete';
import { modelFiles, type ModelOptions } from './model';

export interface SaveOptions extends ModelOptions {
  /** Saves a whole model, even if an adapter would do. */
  isWhole?: boolean;
  /**
   * Saves an adapter with these factors, by the names of their weights. If `isPlainLora`, they replace the stage's own
   * on the decoder, and its LoRAs on a tower stay. Otherwise the adapter belongs on top of the stage.
   */
  adapters?: ReadonlyMap<string, Adapter>;
  /** What an adapter names as its base, in place of `baseOf`. */
  base?: string;
}

export interface SavedForm {
  isAdapter: boolean;
  /** The base of an adapter, if that has a name. */
  base?: string;
  /** The type that a whole model's computed weights are rounded to, such as bfloat16. */
  roundedTo?: string;
  folder: Folder;
}

/** Whether the stage is one checkpoint with plain LoRAs on its linear layers, and so can be saved as one adapter. */
export const isPlainLora = (stage: WeightsStage): boolean => plainLoras(stage) !== undefined;

/** The checkpoint that the stage builds on. A local one is written so that it cannot be taken for a Hub id. */
export function baseOf(stage: WeightsStage): string {
  const { reference, folder } = checkpointUnder(stage).own;
  const hub = folder.revision === undefined ? undefined : hubReference(reference);
  if (hub) return hub.revision === 'main' ? hub.repository : `${hub.repository}@${hub.revision}`;
  return /^https?:/i.test(reference) ? hiderOf([])(reference) : joinPath('.', reference);
}

function folderOf(files: ReadonlyMap<string, SourceFile>): Folder {
  return { label: 'saved', names: [...files.keys()], file: async (name) => files.get(name) };
}

/** It reads only configs. The stage's files must stay as they are for as long as the folder is read. */
export async function savedForm(stage: WeightsStage, options: SaveOptions = {}): Promise<SavedForm> {
  if (stage.assembly.ggufType) {
    throw new InputError(
      `${checkpointUnder(stage).own.folder.label} is a GGUF file, which cannot be saved as safetensors. ` +
        'Use the checkpoint that it was made from.',
    );
  }
  const loras = plainLoras(stage);
  if (!options.adapters && (options.isWhole || !loras)) {
    const { files, roundedTo } = await modelFiles(stage, options);
    return { isAdapter: false, roundedTo, folder: folderOf(new Map([...(await companionFiles(stage)), ...files])) };
  }
  const base = options.base ?? (loras || stage.kind === 'checkpoint' ? baseOf(stage) : undefined);
  const files = await adapterFiles(stage, loras ?? [], options.adapters, base);
  return { isAdapter: true, base, folder: folderOf(new Map([...(await companionFiles(stage)), ...files])) };
}
