/** Tells a GGUF file that is the export of an earlier stage from one that is a step of the training. */
import { pathTo } from './sequences';
import { isCheckup, PRECISIONS, startsInMidTraining, type Study } from './study';

/** What a result records as the quantization of a GGUF file. */
export const ggufRounding = (type: string): string => `GGUF ${type}`;

export const ggufTypeIn = (rounding: string | undefined): string | undefined =>
  /^GGUF (\w+)$/.exec(rounding ?? '')?.[1];

export const isQuantizedType = (type: string | undefined): boolean => type?.includes('Q') ?? false;

/** What stands for the quantization of a GGUF file that could not be read. */
export const UNREAD = 'GGUF';

export function isUnread({ stages }: Study, stage: number, rounding: string | undefined): boolean {
  const { model, endpoint } = stages[stage]!;
  if (rounding !== undefined || endpoint !== undefined || model === undefined) return rounding === UNREAD;
  // A revision or a URL's query may follow the name.
  return /\.gguf(@[\w./+=-]+|[?#].*)?$/i.test(model);
}

/**
 * By stage: the stage that it is taken to be the export of. That is the nearest one before it that is not itself an
 * export, if that one is a checkpoint, or an unquantized file before a quantized one. A file that could not be read
 * is taken for a quantized one, and is no stage's source.
 */
export function exportSources(study: Study, roundings: readonly (string | undefined)[]): (number | undefined)[] {
  const sources: (number | undefined)[] = [];
  const unread = roundings.map((rounding, stage) => isUnread(study, stage, rounding));
  for (const [stage, rounding] of roundings.entries()) {
    const type = unread[stage] ? 'Q' : ggufTypeIn(rounding);
    const parent = pathTo(study.stages, stage).findLast((one) => one !== stage && !unread[one]) ?? stage;
    const source = sources[parent] ?? parent;
    const sourceType = ggufTypeIn(roundings[source]);
    const isFiner = sourceType
      ? isQuantizedType(type) && !isQuantizedType(sourceType)
      : [undefined, ...PRECISIONS].some((precision) => precision === roundings[source]);
    // Straight after the base, a file is the tuned model itself in a checkup, and so is any file that lost nothing.
    const isTuned = source === 0 && !startsInMidTraining(study) && (isCheckup(study) || !isQuantizedType(type));
    sources.push(type && source !== stage && isFiner && !isTuned ? source : undefined);
  }
  return sources;
}

/** The last stage, or the one that it is an export of. */
export const lastTrained = (study: Study, roundings: readonly (string | undefined)[]): number =>
  exportSources(study, roundings).at(-1) ?? roundings.length - 1;
