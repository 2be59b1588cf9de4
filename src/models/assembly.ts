/** A model as named tensors, a config and a tokenizer. Adapters and merges work on this, without reading any weight. */
import type { SourceFile } from '../data/files';
import { InputError } from '../common/errors';
import { count } from '../common/words';
import type { Model } from './architectures/net';
import { shapesOf } from './architectures/shapes';
import type { NamedFile } from './files';
import type { Processor } from './processors/processor';
import type { TextSetup } from './tokenizer/text-setup';
import type { Formulas, Stored } from './weights/formula';
import { BYTES_PER_VALUE } from './weights/safetensors';

export type FileTensor = Stored<SourceFile>;

export interface Assembly extends TextSetup {
  config: Record<string, unknown>;
  model: Model;
  /** In the model's order. The head is always among them: a tied head is the same object as the embedding. */
  tensors: Formulas<SourceFile>;
  /** The checkpoint's tensors for parts that are not run, as it stores them. A saved model needs them too. */
  unused?: Map<string, FileTensor>;
  /** Only a vision-language model has one, and only if it was saved with it. */
  processor?: Processor;
  /** Only a GGUF file has one, such as Q4_K_M or F16. */
  ggufType?: string;
  files: NamedFile[];
}

export function vocabularyTensors({ head }: Model): [embedding: string, head: string] {
  return [`${head.embedding}.weight`, `${head.module}.weight`];
}

export function isTied({ model, tensors }: Assembly): boolean {
  const [embedding, head] = vocabularyTensors(model);
  return tensors.get(embedding) === tensors.get(head);
}

export const shapeText = (shape: readonly number[]): string => `[${shape.join(', ')}]`;

export const isSameShape = (a: readonly number[], b: readonly number[]): boolean => a.join() === b.join();

const MISMATCH = 'Check that config.json belongs to these weights.';

function some(names: readonly string[]): string {
  return names.length === 1 ? names[0]! : `${names[0]} (and ${count(names.length - 1, 'other')})`;
}

/** Strips the prefixes that torch.compile and DDP add, and adds the decoder's prefix where it was saved without. */
function canonical(model: Model, stored: readonly FileTensor[]): Map<string, FileTensor> {
  const bare = stored.map((entry) => {
    const name = entry.name.replace(/^(_orig_mod\.|module\.)+/, '');
    return [model.rename?.(name) ?? name, entry] as const;
  });
  const hasPrefix = bare.some(([name]) => name.startsWith(model.prefix));
  const isHead = (name: string): boolean => name.startsWith(`${model.head.module}.`);
  return new Map(bare.map(([name, entry]) => [hasPrefix || isHead(name) ? name : model.prefix + name, entry]));
}

export function unusedTensors(model: Model, stored: readonly FileTensor[]): Map<string, FileTensor> {
  return new Map([...canonical(model, stored)].filter(([name]) => model.unused?.test(name)));
}

/** Returns the model's tensors in its own order. None may be missing, of the wrong shape, or left over. */
export function matchTensors(model: Model, stored: readonly FileTensor[]): Map<string, FileTensor> {
  const tensors = canonical(model, stored);
  // If a head is stored although the config ties it, transformers uses the stored one, so we do too.
  const tied = model.head.isTied ? vocabularyTensors(model) : [];
  const shared = tied.map((name) => tensors.get(name)).find(Boolean);
  // PyTorch's files list a tied tensor under both of its names.
  const isOwn = (own?: FileTensor): boolean =>
    own !== undefined && (own.file !== shared!.file || own.start !== shared!.start);
  for (const name of tied) if (shared && !isOwn(tensors.get(name))) tensors.set(name, shared);
  const shapes = shapesOf(model);

  const missing = [...shapes.keys()].filter((name) => !tensors.has(name));
  if (missing.length > 0) throw new InputError(`the tensor ${some(missing)} is missing. ${MISMATCH}`);
  const isIgnored = (name: string): boolean => model.buffers.test(name) || Boolean(model.unused?.test(name));
  const unused = [...tensors.keys()].filter((name) => !shapes.has(name) && !isIgnored(name));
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
