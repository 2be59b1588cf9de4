/** Holds a checkpoint's tensors against those that its model needs. None may be missing, misshapen or left over. */
import { InputError } from '../../errors';
import { count } from '../../words';
import type { Model } from '../architectures/net';
import { shapesOf } from '../architectures/shapes';
import { BYTES_PER_VALUE } from '../weights/safetensors';
import type { TensorIndex } from '../weights/weights';

const MISMATCH = 'Check that config.json belongs to these weights.';

function some(names: readonly string[]): string {
  return names.length === 1 ? names[0]! : `${names[0]} (and ${count(names.length - 1, 'other')})`;
}

/** Names as the model has them: without what torch.compile and DDP put in front, and with the decoder's prefix. */
function canonical(model: Model, stored: TensorIndex): TensorIndex {
  const bare = [...stored].map(([name, entry]) => [name.replace(/^(_orig_mod\.|module\.)+/, ''), entry] as const);
  const hasPrefix = bare.some(([name]) => name.startsWith(model.prefix));
  const isHead = (name: string): boolean => name.startsWith(`${model.head.module}.`);
  return new Map(bare.map(([name, entry]) => [hasPrefix || isHead(name) ? name : model.prefix + name, entry]));
}

export function matchTensors(model: Model, stored: TensorIndex): { tensors: TensorIndex; headModule: string } {
  const tensors = canonical(model, stored);
  const [head, embedding] = [`${model.head.module}.weight`, `${model.head.embedding}.weight`];
  if (model.head.isTied && tensors.has(head) && !tensors.has(embedding)) {
    tensors.set(embedding, tensors.get(head)!);
    tensors.delete(head);
  }
  // A head that is stored although the config ties it is the one that was trained, and transformers uses it too.
  const headModule = model.head.isTied && !tensors.has(head) ? model.head.embedding : model.head.module;
  const shapes = shapesOf(model, headModule);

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
    if (found.join() !== shape.join()) {
      throw new InputError(
        `the tensor ${name} has the shape [${found.join(', ')}], not [${shape.join(', ')}]. ${MISMATCH}`,
      );
    }
  }
  return { tensors, headModule };
}
