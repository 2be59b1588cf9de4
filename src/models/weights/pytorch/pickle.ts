/**
 * Reads the pickle of a state dict as data. In Python each name in a pickle is a function to call. Here only the few
 * names that describe tensors are known, and each makes a plain record.
 */
import { BufferReader, Parser } from 'pickleparser';
import * as v from 'valibot';
import { InputError } from '../../../common/errors';
import type { Bytes } from '../../../data/files';

/** The types have the names that safetensors gives them. Those that Ebbline does not compute with occur as buffers. */
const STORAGE_TYPES: Readonly<Record<string, [dtype: string, width: number]>> = {
  'torch.DoubleStorage': ['F64', 8],
  'torch.FloatStorage': ['F32', 4],
  'torch.HalfStorage': ['F16', 2],
  'torch.BFloat16Storage': ['BF16', 2],
  'torch.LongStorage': ['I64', 8],
  'torch.IntStorage': ['I32', 4],
  'torch.ShortStorage': ['I16', 2],
  'torch.CharStorage': ['I8', 1],
  'torch.ByteStorage': ['U8', 1],
  'torch.BoolStorage': ['BOOL', 1],
};

const Count = v.pipe(v.number(), v.safeInteger(), v.minValue(0));
const StorageSchema = v.object({ key: v.string(), dtype: v.string(), width: Count, length: Count });
const ViewSchema = v.object({ storage: StorageSchema, offset: Count, shape: v.array(Count), strides: v.array(Count) });

/** A run of `length` values of `width` bytes each, which several tensors may share. */
export type Storage = v.InferOutput<typeof StorageSchema>;
/** A tensor is a view of a storage. Its offset and strides count values. */
export type View = v.InferOutput<typeof ViewSchema>;

const SAVE_WEIGHTS =
  "Save the weights alone, with save_pretrained or torch.save(model.state_dict(), 'pytorch_model.bin').";

function viewOf(...[storage, offset, shape, strides, , , flags]: unknown[]): unknown {
  // The flags mark a view whose values are to be negated or conjugated.
  if (flags instanceof Map && flags.size > 0) throw new InputError(`it holds a negated view. ${SAVE_WEIGHTS}`);
  return { storage, offset, shape, strides };
}

function resolveName(module: string, member: string): (...given: unknown[]) => unknown {
  const name = `${module}.${member}`;
  if (name === 'collections.OrderedDict') return (pairs) => new Map(pairs as [unknown, unknown][] | undefined);
  if (name === 'torch._utils._rebuild_tensor_v2') return (...given) => viewOf(...given);
  if (name === 'torch._utils._rebuild_parameter') return (view) => view;
  if (Object.hasOwn(STORAGE_TYPES, name)) return () => [...STORAGE_TYPES[name]!];
  throw new InputError(
    `it names ${name.slice(0, 100)}, and Ebbline reads only plain tensors. Nothing in it was run. ${SAVE_WEIGHTS}`,
  );
}

function resolveStorage(id: unknown): Storage {
  const [, type, key, , length, part] = id as [string, () => [string, number], string, string, number, unknown];
  if (part) throw new InputError(`it was saved before PyTorch 1.0. ${SAVE_WEIGHTS}`);
  const [dtype, width] = type();
  return v.parse(StorageSchema, { key, dtype, width, length });
}

/** Reads the pickles that follow each other in `bytes`. */
export class Pickles {
  private readonly reader: BufferReader;
  private readonly parser = new Parser({
    nameResolver: { resolve: resolveName },
    persistentResolver: { resolve: resolveStorage },
    unpicklingTypeOfDictionary: 'Map',
  });

  constructor(bytes: Bytes) {
    this.reader = new BufferReader(bytes);
  }

  get position(): number {
    return this.reader.position;
  }

  next(): unknown {
    return this.parser.read(this.reader);
  }

  nextStateDict(): Map<string, View> {
    const entries = this.next();
    if (!(entries instanceof Map)) throw new InputError(`it holds no tensors by name. ${SAVE_WEIGHTS}`);
    for (const [name, view] of entries) {
      if (typeof name !== 'string' || !v.is(ViewSchema, view))
        throw new InputError(`its entry "${String(name).slice(0, 100)}" is not a tensor. ${SAVE_WEIGHTS}`);
    }
    return entries as Map<string, View>;
  }
}
