/** The format that transformers' save_pretrained writes: config.json, safetensors files and a tokenizer. */
import * as v from 'valibot';
import type { Folder, SourceFile } from '../data/files';
import { InputError, located } from '../common/errors';
import { modelOf } from './architectures/architectures';
import { matchTensors, type Assembly, type FileTensor } from './assembly';
import { bitsAndBytesModel, ggufModel, pickledModel } from './conversions';
import { ADAPTER_CONFIG, hasModelWeights, isLocal, SHARD_INDEX, SINGLE_FILE, UsedFiles } from './files';
import { ownProcessor } from './processor';
import { openText } from './tokenizer/text-setup';
import { readHeader } from './weights/safetensors';

const BitsAndBytes = v.union([
  v.object({ quant_method: v.literal('bitsandbytes') }),
  v.object({ load_in_4bit: v.boolean() }),
  v.object({ load_in_8bit: v.boolean() }),
]);

const ShardIndex = v.object({
  weight_map: v.record(v.string(), v.pipe(v.string(), v.regex(/^[^\\/]+\.safetensors$/))),
});

function missingConfig(folder: Folder): InputError {
  const { label, names } = folder;
  if (names.includes(ADAPTER_CONFIG)) {
    return new InputError(`${label}: this is an adapter, not a whole model. List it under a stage's "adapters".`);
  }
  const inner = names.find((name) => /^checkpoint-\d+$/.test(name));
  const mend = inner
    ? `Name one checkpoint in it, such as ${label}/${inner}.`
    : 'Name the folder that save_pretrained wrote.';
  return ggufModel(folder) ?? new InputError(`${label}: there is no config.json. ${mend}`);
}

async function openConfig(files: UsedFiles): Promise<Pick<Assembly, 'config' | 'model'>> {
  const config = await files.addJson('config.json');
  if (!config) throw missingConfig(files.folder);
  if (v.is(BitsAndBytes, config.quantization_config)) throw bitsAndBytesModel(files.folder);
  return { config, model: await located(`${files.folder.label}/config.json`, async () => modelOf(config)) };
}

export async function missingWeights(folder: Folder): Promise<InputError> {
  // A fault in the config is thrown first, since getting the weights would not mend it.
  await openConfig(new UsedFiles(folder));
  const mend = folder.warning
    ? 'It is not downloaded yet, and the Hub is out of reach: try again online.'
    : 'If saving was cut short, save the model again; save_pretrained writes that file.';
  const message = `${folder.label}: there is no ${SINGLE_FILE}. ${mend}`;
  return pickledModel(folder) ?? ggufModel(folder) ?? new InputError(message, { isDamaged: isLocal(folder) });
}

export async function tensorsIn(file: SourceFile): Promise<FileTensor[]> {
  return Array.from(await readHeader(file), ([name, entry]) => ({ kind: 'stored', name, file, ...entry }));
}

async function shardNames(files: UsedFiles): Promise<string[]> {
  if (await files.add(SINGLE_FILE)) return [SINGLE_FILE];
  const index = await files.addJson(SHARD_INDEX);
  if (v.is(ShardIndex, index)) return [...new Set(Object.values(index.weight_map))].sort();
  throw new InputError(`${files.folder.label}/${SHARD_INDEX}: it lists no shards. Save the model again.`);
}

async function storedTensors(files: UsedFiles): Promise<FileTensor[]> {
  const stored = new Map<string, FileTensor>();
  for (const name of await shardNames(files)) {
    const file = await files.add(name);
    const missing = `${files.folder.label}: the shard ${name} is missing. Copy or download it again.`;
    if (!file) throw new InputError(missing, { isDamaged: true });
    for (const tensor of await tensorsIn(file)) {
      const other = stored.get(tensor.name)?.file;
      if (other) {
        throw new InputError(
          `the tensor ${tensor.name} is both in ${other.label} and in ${file.label}. Save the model again, to an empty folder.`,
        );
      }
      stored.set(tensor.name, tensor);
    }
  }
  return [...stored.values()];
}

export async function openSafetensors(folder: Folder): Promise<Assembly | undefined> {
  if (!(await hasModelWeights(folder))) return undefined;
  const files = new UsedFiles(folder);
  const { config, model } = await openConfig(files);
  const stored = await storedTensors(files);
  const tensors = await located(folder.label, async () => matchTensors(model, stored));
  const text = await openText(files);
  const processor = model.vision && (await ownProcessor(files, model.vision));
  return { config, model, tensors, ...text, processor, files: files.list };
}
