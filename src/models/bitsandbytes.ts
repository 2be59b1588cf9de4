/** QLoRA trains an adapter on a bitsandbytes copy of a model. The adapter also fits the model that was copied. */
import { InputError } from '../common/errors';
import { hubReference } from '../data/references';

/** Unsloth and others name a copy after its original, and publish that beside it. */
const COPY_ENDING = /(-unsloth)?-bnb-[48]bit$/i;

/** The Hub id of the original, if this is the id of a bitsandbytes copy. */
export function originalOf(reference: string): string | undefined {
  const { repository = '' } = hubReference(reference) ?? {};
  return COPY_ENDING.test(repository) ? repository.replace(COPY_ENDING, '') : undefined;
}

/** transformers 4 notes in a config where the model came from. */
export function notedOriginal({ _name_or_path: noted }: Record<string, unknown>): string {
  return typeof noted === 'string' && hubReference(noted) ? (originalOf(noted) ?? noted) : '';
}

/**
 * Rewords why an adapter's base did not open, if it is a bitsandbytes copy. Its name is enough to tell, since older
 * versions of Unsloth recorded a revision that the Hub does not have.
 */
export function asQloraFault(base: string, { remedy }: InputError, adapter?: string): InputError | undefined {
  const original = originalOf(base) ?? remedy.copyOf;
  if (original === undefined || original === base) return undefined;
  const guess = original ? `, which is most likely ${original}` : '';
  const adapters = adapter ? `, with "adapters": [${JSON.stringify(adapter)}]` : '';
  return new InputError(
    `${base} is quantized by bitsandbytes, which Ebbline does not run. A QLoRA adapter also fits the full-precision ` +
      `model that this was made from${guess}. For a trainer's folder, add --base ${original || 'MODEL'}. ` +
      `In a study, give that model as the "model"${adapters}.`,
    { model: base, adapter, original },
  );
}
