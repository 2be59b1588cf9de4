/**
 * The files of torch.save. Their tensors are shown as if they lay one after another in row order, as in safetensors,
 * so nothing else needs to know the format. Only the bytes that are asked for are read.
 */
import { InputError, isInputError, messageOf } from '../../../common/errors';
import type { Bytes, SourceFile } from '../../../data/files';
import { valuesIn, type TensorEntry, type TensorFile } from '../safetensors';
import { openContainer, type Container } from './containers';
import type { View } from './pickle';
import { gather, isContiguous, reachOf } from './views';

interface Placed {
  view: View;
  start: number;
  end: number;
}

function refuse({ label }: SourceFile, error: unknown): never {
  // A fault in reading the file names it already.
  if (isInputError(error) && error.message.startsWith(label)) throw error;
  if (isInputError(error)) throw new InputError(`${label}: ${error.message}`, error.remedy);
  const message = `${label}: the file is cut off or damaged (${messageOf(error)}). Copy or download it again.`;
  throw new InputError(message, { isDamaged: true });
}

/** Tied weights are equal views, and get one place. */
function layOut(views: Container['views']): { entries: Map<string, TensorEntry>; placed: Placed[] } {
  const [entries, places] = [new Map<string, TensorEntry>(), new Map<string, Placed>()];
  let filled = 0;
  for (const [name, view] of views) {
    const { storage, offset, shape, strides } = view;
    if (strides.length !== shape.length || offset + reachOf(view) > storage.length)
      throw new Error(`the tensor ${name} reaches past its storage`);
    const key = JSON.stringify(view);
    if (!places.has(key)) places.set(key, { view, start: filled, end: (filled += valuesIn(shape) * storage.width) });
    entries.set(name, { dtype: storage.dtype, shape, start: places.get(key)!.start });
  }
  return { entries, placed: [...places.values()] };
}

async function open(file: SourceFile): Promise<TensorFile> {
  const container = await openContainer(file);
  const { entries, placed } = layOut(container.views);
  /** Each run of rows of a transposed matrix draws on all of it, so the last one is kept while memory allows. */
  let latest: { view: View; stored: WeakRef<Bytes> } | undefined;

  /** The range must lie within one tensor. */
  async function read(start: number, end: number): Promise<Bytes> {
    if (start === end) return new Uint8Array();
    const { view, start: own } = placed.find((place) => start < place.end)!;
    const { storage, offset } = view;
    const first = (await container.startOf(storage)) + offset * storage.width;
    if (isContiguous(view)) return file.read(first + start - own, first + end - own);
    const kept = latest?.view === view ? latest.stored.deref() : undefined;
    const stored = kept ?? (await file.read(first, first + reachOf(view) * storage.width));
    latest = { view, stored: new WeakRef(stored) };
    return gather(stored, view, storage.width, start - own, end - own);
  }

  return { entries, values: { ...file, read: (...range) => read(...range).catch((error) => refuse(file, error)) } };
}

export const openPyTorch = (file: SourceFile): Promise<TensorFile> => open(file).catch((error) => refuse(file, error));
