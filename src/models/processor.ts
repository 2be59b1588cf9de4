/** The image processor of an Idefics3 or SmolVLM checkpoint, as transformers 4 and 5 save it. */
import * as v from 'valibot';
import { InputError, located } from '../common/errors';
import { parseConfig, Size } from './architectures/config';
import type { Vision } from './architectures/net';
import type { UsedFiles } from './files';

/** PIL's filters, by the numbers that a processor's "resample" uses. */
export const RESAMPLING = { nearest: 0, lanczos: 1, bilinear: 2, bicubic: 3 } as const;
export type Resampling = (typeof RESAMPLING)[keyof typeof RESAMPLING];

const isOn = v.nullish(v.boolean(), true);
const Edge = v.object({ longest_edge: Size });
const byChannel = v.nullish(v.union([v.number(), v.tuple([v.number(), v.number(), v.number()])]), 0.5);
const three = (value: number | number[]): number[] => (Array.isArray(value) ? value : [value, value, value]);

const ProcessorSchema = v.pipe(
  v.object({
    do_resize: isOn,
    size: v.nullish(Edge, { longest_edge: 4 * 364 }),
    max_image_size: v.nullish(Edge, { longest_edge: 364 }),
    resample: v.nullish(v.picklist(Object.values(RESAMPLING)), RESAMPLING.lanczos),
    do_rescale: isOn,
    rescale_factor: v.nullish(v.number(), 1 / 255),
    do_normalize: isOn,
    image_mean: byChannel,
    image_std: byChannel,
  }),
  v.transform((settings) => ({
    /** Every image is first resized so that its longer side has this length. */
    firstSize: settings.do_resize ? settings.size.longest_edge : undefined,
    tileSize: settings.max_image_size.longest_edge,
    resampling: settings.resample,
    scale: settings.do_rescale ? settings.rescale_factor : 1,
    means: three(settings.do_normalize ? settings.image_mean : 0),
    deviations: three(settings.do_normalize ? settings.image_std : 1),
  })),
);

export type Processor = v.InferOutput<typeof ProcessorSchema>;

export interface SavedProcessor {
  processor: Processor;
  /** The number of tokens for a tile, if the files state it. */
  tokens: unknown;
}

export async function openProcessor(files: UsedFiles): Promise<SavedProcessor | undefined> {
  const outer = await files.addJson('processor_config.json');
  const name = outer?.image_processor ? 'processor_config.json' : 'preprocessor_config.json';
  const settings = outer?.image_processor ? { ...outer.image_processor } : await files.addJson(name);
  if (!settings) return undefined;
  const processor = await located(`${files.folder.label}/${name}`, async () => parseConfig(ProcessorSchema, settings));
  return { processor, tokens: outer?.image_seq_len };
}

/** Says why the processor does not fit the model, if it does not. */
export function processorMismatch({ processor, tokens }: SavedProcessor, vision: Vision): string | undefined {
  if (processor.tileSize !== vision.tileSize) {
    return `its processor cuts tiles of ${processor.tileSize} pixels ("max_image_size"), and the tower takes ${vision.tileSize}`;
  }
  if (tokens === undefined || tokens === vision.connector.tokens) return undefined;
  return `its processor gives a tile ${JSON.stringify(tokens)} tokens ("image_seq_len"), and the model ${vision.connector.tokens}`;
}

export async function ownProcessor(files: UsedFiles, vision: Vision): Promise<Processor> {
  const saved = await openProcessor(files);
  const cause = saved ? processorMismatch(saved, vision) : 'there is no preprocessor_config.json';
  if (saved && !cause) return saved.processor;
  throw new InputError(
    `${files.folder.label}: ${cause}. ` +
      "Copy the processor's files from the base model into this folder, or call processor.save_pretrained on it.",
  );
}
