/** A vision-language checkpoint's processor files, as transformers 4 and 5 save them. */
import { InputError, located } from '../common/errors';
import type { Vision } from './architectures/net';
import { readProcessor, type Processor } from '../engine/images/idefics3';
import type { CheckpointFiles } from './files';

export interface SavedProcessor {
  processor: Processor;
  /** How many tokens it gives a tile, where it says so. */
  tokens: unknown;
}

export async function openProcessor(files: CheckpointFiles, label: string): Promise<SavedProcessor | undefined> {
  const outer = await files.addJson('processor_config.json');
  const name = outer?.image_processor ? 'processor_config.json' : 'preprocessor_config.json';
  const settings = outer?.image_processor ? { ...outer.image_processor } : await files.addJson(name);
  if (!settings) return undefined;
  const processor = await located(`${label}/${name}`, async () => readProcessor(settings));
  return { processor, tokens: outer?.image_seq_len };
}

/** Its errors give the cause alone. */
export function fittingProcessor({ processor, tokens }: SavedProcessor, { tileSize, connector }: Vision): Processor {
  if (processor.tileSize !== tileSize) {
    throw new InputError(
      `its processor cuts tiles of ${processor.tileSize} pixels ("max_image_size"), and the tower takes ${tileSize}`,
    );
  }
  if (tokens !== undefined && tokens !== connector.tokens) {
    throw new InputError(
      `its processor gives a tile ${JSON.stringify(tokens)} tokens ("image_seq_len"), and the model ${connector.tokens}`,
    );
  }
  return processor;
}

export async function ownProcessor(files: CheckpointFiles, label: string, vision: Vision): Promise<Processor> {
  const mend =
    "Copy the processor's files from the base model into this folder, or call processor.save_pretrained on it.";
  const saved = await openProcessor(files, label);
  if (!saved) throw new InputError(`${label}: there is no preprocessor_config.json. ${mend}`);
  try {
    return fittingProcessor(saved, vision);
  } catch (error) {
    throw new InputError(`${label}: ${(error as InputError).message}. ${mend}`);
  }
}
