/** Holds a checkpoint's tensors against those that its model needs. None may be missing, misshapen or left over. */
import type { SourceFile } from '../data/files';
import { InputError } from '../common/errors';
import { count } from '../common/words';
import type { Model } from './architectures/net';
import { shapesOf } from './architectures/shapes';
import type { Stored } from './weights/formula';
import { BYTES_PER_VALUE } from './weights/safetensors';
import { isSameShape, shapeText, vocabularyTensors } from './assembly';

export type TensorIndex = Map<string, Stored<SourceFile>>;

const MISMATCH = 'Check that config.json belongs to these weights.';

function some(names: readonly string[]): string {
  return names.length === 1 ? names[0]! : `${names[0]} (and ${count(names.length - 1, 'other')})`;
}

/** Names as the model has them: without what torch.compile and DDP put in front, and with the decoder's prefix. */
function canonical(model: Model, stored: TensorIndex): TensorIndex {
  const bare = [...stored].map(([key, entry]) => {
    const name = key.replace(/^(_orig_mod\.|module\.)+/, '');
    return [model.rename?.(name) ?? name, entry] as const;
  });
  const hasPrefix = bare.some(([name]) => name.startsWith(model.prefix));
  const isHead = (name: string): boolean => name.startsWith(`${model.head.module}.`);
  return new Map(bare.map(([name, entry]) => [hasPrefix || isHead(name) ? name : model.prefix + name, entry]));
}

/** The model's tensors in its own order, with the head among them. */
export function matchTensors(model: Model, stored: TensorIndex): TensorIndex {
  const tensors = canonical(model, stored);
  // A head that is stored although the config ties it is the one that was trained, and transformers uses it too.
  const tied = model.head.isTied ? vocabularyTensors(model) : [];
  const shared = tied.map((name) => tensors.get(name)).find(Boolean);
  for (const name of tied) if (shared && !tensors.has(name)) tensors.set(name, shared);
  const shapes = shapesOf(model, model.head.module);

  const missing = [...shapes.keys()].filter((name) => !tensors.has(name));
  if (missing.length > 0) throw new InputError(`the tensor ${some(missing)} is missing. ${MISMATCH}`);
  const unused = [...tensors.keys()].filter((name) => !shapes.has(name) && !model.buffers.test(name));
  if (unused.length > 0)
    throw new InputError(`the tensor ${some(unused)} is no part of this architecture. ${MISMATCH}`);

  for (const [name, shape] of shapes) {
    const { dtype, shape: found } = tensors.get(name)!;
    if (!Object.hasOwn(BYTES_PER_VALUE, dtype)) {
      throw new InputError(`the tensor ${name} is stored as ${dtype}. Save the model as BF16, F16 or F32.`);
    }
    if (!isSameShape(found, shape)) {
      throw new InputError(
        `the tensor ${name} has the shape ${shapeText(found)}, not ${shapeText(shape)}. ${MISMATCH}`,
      );
    }
  }
  return new Map(Array.from(shapes.keys(), (name) => [name, tensors.get(name)!]));
}
