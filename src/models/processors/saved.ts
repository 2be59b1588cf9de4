/** Finds a processor's files, and checks them against their model. */
import { InputError, messageOf } from '../../common/errors';
import type { Vision } from '../architectures/net';
import type { UsedFiles } from '../files';
import type { Processor, SavedProcessor } from './processor';

export const COPY_PROCESSOR =
  "Copy the processor's files from the base model into this folder, or call processor.save_pretrained on it.";

export async function openProcessor(files: UsedFiles): Promise<SavedProcessor | undefined> {
  const outer = await files.addJson('processor_config.json');
  const name = outer?.image_processor ? 'processor_config.json' : 'preprocessor_config.json';
  const image = outer?.image_processor ? { ...outer.image_processor } : await files.addJson(name);
  return image && { label: `${files.folder.label}/${name}`, image, tokens: outer?.image_seq_len };
}

/** `blame` makes the error for settings that are sound, but belong to another model. */
export function processorFor(saved: SavedProcessor, vision: Vision, blame: (cause: string) => Error): Processor {
  let settings: Processor;
  try {
    settings = vision.processor.settingsOf(saved.image);
  } catch (error) {
    throw new InputError(`${saved.label}: ${messageOf(error)}`);
  }
  const cause = vision.processor.mismatch(settings, saved.tokens);
  if (cause) throw blame(cause);
  return settings;
}

/** A model that was saved without its processor still takes text. */
export async function ownProcessor(files: UsedFiles, vision: Vision): Promise<Processor | undefined> {
  const saved = await openProcessor(files);
  return (
    saved &&
    processorFor(saved, vision, (cause) => new InputError(`${files.folder.label}: ${cause}. ${COPY_PROCESSOR}`))
  );
}
