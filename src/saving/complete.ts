/** A stage with all its tensors. Scoring leaves out the parts that are not run, such as a tower, and saving must not. */
import { InputError } from '../common/errors';
import { adapt } from '../models/adapters/adapt';
import type { Adapter } from '../models/adapters/adapter';
import type { Assembly } from '../models/assembly';
import { merge } from '../models/merge';
import { BYTES_PER_VALUE } from '../models/weights/safetensors';
import type { StageFolder, Weights } from '../run/stages/source';

type CheckpointStep = Weights & { kind: 'checkpoint' };

/** The stage, and what it takes its config and tokenizer from, down to a checkpoint. */
export function stepsDownFrom(step: Weights): Weights[] {
  if (step.kind === 'checkpoint') return [step];
  return [step, ...stepsDownFrom(step.kind === 'merge' ? step.parts[0]! : step.base)];
}

export const checkpointUnder = (step: Weights): CheckpointStep => stepsDownFrom(step).at(-1) as CheckpointStep;

function withUnused({ assembly, own }: CheckpointStep): Assembly {
  const tensors = new Map(assembly.tensors);
  for (const [name, stored] of assembly.unused ?? []) {
    // These follow from the config, and transformers no longer saves them.
    if (name.endsWith('.position_ids') || tensors.has(name)) continue;
    if (!Object.hasOwn(BYTES_PER_VALUE, stored.dtype)) {
      throw new InputError(
        `${own.folder.label}: the tensor ${stored.name} is stored as ${stored.dtype}, which Ebbline cannot save. ` +
          'Save the model as BF16, F16 or F32.',
      );
    }
    // Formulas work on rows, and a single number has none.
    tensors.set(name, stored.shape.length > 0 ? stored : { ...stored, shape: [1] });
  }
  return { ...assembly, tensors };
}

function adapted(base: Assembly, adapter: Adapter, { folder }: StageFolder): Assembly {
  const { model, tensors } = base;
  const changed = [
    ...adapter.updates.map(({ module }) => `${module}.weight`),
    ...adapter.replacements.map(({ tensor }) => tensor),
  ].map((tensor) => model.rename?.(tensor) ?? tensor);
  const lost = changed.find((name) => model.unused?.test(name) && !tensors.has(name));
  try {
    if (lost) throw new InputError(`it changes ${lost}, which the base lacks`);
    return adapt(base, adapter);
  } catch (error) {
    if (!(error instanceof InputError)) throw error;
    throw new InputError(
      `the adapter ${folder.label} cannot be saved in full: ${error.message}. ` +
        'Give the stage the model that it was trained on as its "model".',
    );
  }
}

function build(step: Weights): Assembly {
  if (step.kind === 'checkpoint') return withUnused(step);
  if (step.kind === 'adapters') return adapted(completeOf(step.base), step.adapter, step.own);
  const all = step.parts.map(completeOf);
  // A merge has its first part's config, and so its tensors. A fine-tune may have dropped some, such as a draft head.
  const parts = all.map((assembly, part) => ({
    name: checkpointUnder(step.parts[part]!).own.folder.label,
    assembly: {
      ...assembly,
      tensors: new Map(Array.from(all[0]!.tensors, ([name, first]) => [name, assembly.tensors.get(name) ?? first])),
    },
  }));
  return merge(step.rule, parts);
}

/** Steps that shared a formula must share it again, since that is how a common base is recognised. */
const completed = new WeakMap<Assembly, Assembly>();

export function completeOf(step: Weights): Assembly {
  if (!completed.has(step.assembly)) completed.set(step.assembly, build(step));
  return completed.get(step.assembly)!;
}
