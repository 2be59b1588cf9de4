/** Tells whether two folders hold the same weights, however each is sharded. It stops at the first difference. */
import { CHUNK_BYTES, once, readJson, type Bytes, type Folder, type SourceFile } from '../../data/files';
import { ADAPTER_CONFIG } from '../files';
import { BYTES_PER_VALUE, valuesIn } from '../weights/safetensors';
import { openTensorFile } from '../weights/tensor-file';
import { isInputError } from '../../common/errors';

/** A folder's weights are the files of the first of these kinds that it has. */
const WEIGHTS = [
  /^(adapter_model|adapters)\.safetensors$/,
  /^adapter_model\.bin$/,
  /^model(-\d+-of-\d+)?\.safetensors$/,
  /^pytorch_model(-\d+-of-\d+)?\.bin$/,
];
const SAMPLE_BYTES = 256;
/** The options of PEFT and mlx-lm that scale an adapter's update. */
const SCALE_OPTIONS = ['lora_alpha', 'alpha_pattern', 'use_rslora', 'lora_parameters'];

interface Tensor {
  /** Its name, type and shape. */
  kind: string;
  size: number;
  read(start: number, end: number): Promise<Bytes>;
  sample(): Promise<Bytes>;
}

async function tensorsIn(file: SourceFile): Promise<Tensor[]> {
  const { entries, values } = await openTensorFile(file);
  return Array.from(entries, ([name, { dtype, shape, start }]) => {
    const size = valuesIn(shape) * (BYTES_PER_VALUE[dtype] ?? 1);
    const read = (from: number, to: number): Promise<Bytes> => values.read(start + from, start + Math.min(to, size));
    return { kind: `${name} ${dtype} ${shape}`, size, read, sample: once(() => read(0, SAMPLE_BYTES)) };
  });
}

/** The adapter's tensors if there is one, else the model's. A damaged folder has none, and so equals no other. */
async function tensorsOf(folder: Folder): Promise<Tensor[]> {
  const kinds = WEIGHTS.map((kind) => folder.names.filter((name) => kind.test(name)));
  const names = kinds.find(({ length }) => length > 0) ?? [];
  try {
    const files = await Promise.all(names.map((name) => folder.file(name)));
    const tensors = await Promise.all(files.flatMap((file) => (file ? tensorsIn(file) : [])));
    return tensors.flat().sort((a, b) => (a.kind < b.kind ? -1 : 1));
  } catch (error) {
    if (isInputError(error)) return [];
    throw error;
  }
}

function isEqual(a: Bytes, b: Bytes): boolean {
  for (let i = 0; i < a.length; i++) if (a[i] !== b[i]) return false;
  return true;
}

const known = new WeakMap<Folder, Promise<Tensor[]>>();

export async function hasSameWeights(...folders: [Folder, Folder]): Promise<boolean> {
  for (const folder of folders) if (!known.has(folder)) known.set(folder, tensorsOf(folder));
  const [first, second] = await Promise.all([known.get(folders[0])!, known.get(folders[1])!]);
  if (first.length === 0 || first.length !== second.length) return false;
  const pairs = first.map((tensor, index) => [tensor, second[index]!] as const);
  // The first bytes of all tensors are compared first, since most of a model may be frozen and so be equal.
  for (const [a, b] of pairs) if (a.kind !== b.kind || !isEqual(await a.sample(), await b.sample())) return false;
  for (const [a, b] of pairs) {
    for (let start = 0; start < a.size; start += CHUNK_BYTES) {
      const end = start + CHUNK_BYTES;
      if (!isEqual(...(await Promise.all([a.read(start, end), b.read(start, end)])))) return false;
    }
  }
  return true;
}

/** These can make equal weights behave differently. If only one folder has a file, the other borrows it. */
async function settingsOf(folder: Folder): Promise<(string | undefined)[]> {
  const [adapter, ...texts] = await Promise.all(
    [ADAPTER_CONFIG, 'tokenizer.json', 'chat_template.jinja'].map((name) => folder.file(name)),
  );
  const config = adapter && (await readJson(adapter).catch((): Record<string, unknown> => ({})));
  const scale = config && JSON.stringify(SCALE_OPTIONS.map((option) => config[option]));
  return [scale, ...(await Promise.all(texts.map((file) => file?.sha256())))];
}

export async function isCopy(a: Folder, b: Folder): Promise<boolean> {
  if (!(await hasSameWeights(a, b))) return false;
  const [first, second] = [await settingsOf(a), await settingsOf(b)];
  return first.every((setting, index) => !setting || !second[index] || setting === second[index]);
}
