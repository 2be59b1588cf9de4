/** A GGUF file's settings and its list of tensors. */
import { GGMLFileQuantizationType, GGMLQuantizationType, gguf } from '@huggingface/gguf';
import { InputError, isInputError, messageOf } from '../../common/errors';
import { list } from '../../common/words';
import type { Bytes, SourceFile } from '../../data/files';
import type { FileTensor } from '../assembly';
import { valuesIn } from '../weights/safetensors';
import { BLOCK_TYPES, bytesFor } from './blocks';

export type Metadata = Record<string, unknown>;

export interface Header {
  metadata: Metadata;
  /** By their names in the file. Shapes are in PyTorch's order. */
  tensors: Map<string, FileTensor>;
}

export const TOKENS = 'tokenizer.ggml.tokens';

const damaged = (cause: string): InputError => new InputError(`${cause}. Copy or download it again.`);

/** The library drops a byte order mark from the start of a string, which would give two tokens the same text. */
function exactTokens(header: Bytes, count: number): string[] {
  const key = new TextEncoder().encode(`${String.fromCharCode(TOKENS.length)}\0\0\0\0\0\0\0${TOKENS}`);
  const [view, decoder] = [new DataView(header.buffer), new TextDecoder('utf-8', { ignoreBOM: true })];
  // After the key come the array's type, its members' type and its length.
  let end = header.findIndex((_, at) => key.every((byte, i) => header[at + i] === byte)) + key.length + 16;
  return Array.from({ length: count }, () => {
    const start = end + 8;
    end = start + view.getUint32(end, true);
    return decoder.decode(header.subarray(start, end));
  });
}

/** The library asks for ranges of an address, and is answered from the file. */
async function parse(file: SourceFile): Promise<Awaited<ReturnType<typeof gguf>> & { bytes: Bytes }> {
  const pieces: Bytes[] = [];
  const fetch: typeof globalThis.fetch = async (_, request) => {
    const [start, last] = new Headers(request!.headers).get('range')!.match(/\d+/g)!.map(Number) as [number, number];
    if (start >= file.size) return new Response();
    pieces.push(await file.read(start, Math.min(file.size, last + 1)));
    return new Response(pieces.at(-1));
  };
  try {
    const parsed = await gguf('https://file.invalid', { fetch });
    return { ...parsed, bytes: new Uint8Array(await new Blob(pieces).arrayBuffer()) };
  } catch (error) {
    if (isInputError(error)) throw error;
    if (new TextDecoder().decode(pieces[0]?.subarray(0, 9)) === 'version h')
      throw new InputError('this is a Git LFS pointer, not the weights. Run "git lfs pull" in its folder.');
    throw damaged(`its header cannot be read (${messageOf(error)})`);
  }
}

export async function readGgufHeader(file: SourceFile): Promise<Header> {
  const { metadata: all, tensorInfos, tensorDataOffset, littleEndian, tensorInfoByteRange, bytes } = await parse(file);
  const metadata: Metadata = { ...all };
  if (!littleEndian || all.version === 1)
    throw new InputError('it is big-endian or in the first version of the format. Convert the checkpoint again.');
  if (tensorInfoByteRange[1] > file.size) throw damaged('the file is cut off in its header');
  if (Array.isArray(metadata[TOKENS])) metadata[TOKENS] = exactTokens(bytes, metadata[TOKENS].length);
  const tensors = tensorInfos.map(({ name, dtype, shape, offset }): [string, FileTensor] => {
    const [type, start] = [GGMLQuantizationType[dtype] ?? `type ${dtype}`, Number(tensorDataOffset + offset)];
    return [name, { kind: 'stored', name, file, dtype: type, shape: shape.map(Number).reverse(), start }];
  });
  return { metadata, tensors: new Map(tensors) };
}

export function checkStorage({ name, dtype, shape, start, file }: FileTensor): void {
  if (!Object.hasOwn(BLOCK_TYPES, dtype)) {
    throw new InputError(
      `the tensor ${name} is stored as ${dtype}, and Ebbline reads ${list(Object.keys(BLOCK_TYPES))}. ` +
        'Quantize the model to another type, such as Q4_K_M, or serve this file with llama-server.',
    );
  }
  if (shape.at(-1)! % BLOCK_TYPES[dtype]!.values !== 0) throw damaged(`the tensor ${name} is not made of whole blocks`);
  if (start + bytesFor(dtype, valuesIn(shape)) > file.size) throw damaged(`the file is cut off in the tensor ${name}`);
}

/** The name that llama-quantize was given, such as Q4_K_M, or else the type that holds the most weights. */
export function quantizationOf({ metadata, tensors }: Header): string {
  const weights = new Map<string, number>();
  for (const { dtype, shape } of tensors.values()) weights.set(dtype, (weights.get(dtype) ?? 0) + valuesIn(shape));
  const types = [...weights].sort(([, a], [, b]) => b - a).map(([type]) => type);
  const quantized = types.find((type) => BLOCK_TYPES[type]!.coding);
  const stated = GGMLFileQuantizationType[metadata['general.file_type'] as number];
  return quantized && stated?.includes('Q') ? stated : (quantized ?? types[0]!);
}
