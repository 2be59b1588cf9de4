/** The format that transformers' save_pretrained writes: config.json, the weights and a tokenizer. */
import * as v from 'valibot';
import type { Folder, SourceFile } from '../data/files';
import { InputError, located } from '../common/errors';
import { modelOf } from './architectures/architectures';
import { matchTensors, unusedTensors, type Assembly, type FileTensor } from './assembly';
import { notedOriginal } from './bitsandbytes';
import { bitsAndBytesModel } from './conversions';
import { ADAPTER_CONFIG, hasWeightsIn, isLocal, PYTORCH_FILE, shardIndexOf, SINGLE_FILE, UsedFiles } from './files';
import { ownProcessor } from './processors/saved';
import { openText } from './tokenizer/text-setup';
import { openTensorFile } from './weights/tensor-file';

const BitsAndBytes = v.union([
  v.object({ quant_method: v.literal('bitsandbytes') }),
  v.object({ load_in_4bit: v.boolean() }),
  v.object({ load_in_8bit: v.boolean() }),
]);

const ShardIndex = v.object({
  weight_map: v.record(v.string(), v.pipe(v.string(), v.regex(/^[^\\/]+\.(safetensors|bin)$/))),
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
  return new InputError(`${label}: there is no config.json. ${mend}`);
}

async function openConfig(files: UsedFiles): Promise<Pick<Assembly, 'config' | 'model'>> {
  const config = await files.addJson('config.json');
  if (!config) throw missingConfig(files.folder);
  if (v.is(BitsAndBytes, config.quantization_config))
    throw new InputError(bitsAndBytesModel(files.folder).message, { copyOf: notedOriginal(config) });
  return { config, model: await located(`${files.folder.label}/config.json`, async () => modelOf(config)) };
}

export async function missingWeights(folder: Folder): Promise<InputError> {
  // A fault in the config is thrown first, since getting the weights would not mend it.
  await openConfig(new UsedFiles(folder));
  const mend = folder.warning
    ? 'It is not downloaded yet, and the Hub is out of reach: try again online.'
    : 'If saving was cut short, save the model again; save_pretrained writes its weights.';
  const message = `${folder.label}: there is no ${SINGLE_FILE} or ${PYTORCH_FILE}. ${mend}`;
  return new InputError(message, { isDamaged: isLocal(folder) });
}

/** `file` is one of `files`. */
export async function tensorsIn(files: UsedFiles, file: SourceFile): Promise<FileTensor[]> {
  const { entries, values } = await openTensorFile(file);
  files.list.find((entry) => entry.file === file)!.values = values;
  return Array.from(entries, ([name, entry]) => ({ kind: 'stored', name, file: values, ...entry }));
}

async function shardNames(files: UsedFiles, single: string): Promise<string[]> {
  if (await files.add(single)) return [single];
  const index = await files.addJson(shardIndexOf(single));
  if (v.is(ShardIndex, index)) return [...new Set(Object.values(index.weight_map))].sort();
  throw new InputError(`${files.folder.label}/${shardIndexOf(single)}: it lists no shards. Save the model again.`);
}

async function storedTensors(files: UsedFiles, single: string): Promise<FileTensor[]> {
  const stored = new Map<string, FileTensor>();
  for (const name of await shardNames(files, single)) {
    const file = await files.add(name);
    const missing = `${files.folder.label}: the shard ${name} is missing. Copy or download it again.`;
    if (!file) throw new InputError(missing, { isDamaged: true });
    for (const tensor of await tensorsIn(files, file)) {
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

/** `single` is the name of the weights' file where they are not sharded. */
async function openSaved(folder: Folder, single: string): Promise<Assembly | undefined> {
  if (!(await hasWeightsIn(folder, single))) return undefined;
  const files = new UsedFiles(folder);
  const { config, model } = await openConfig(files);
  const stored = await storedTensors(files, single);
  const tensors = await located(folder.label, async () => matchTensors(model, stored));
  const text = await openText(files);
  const processor = model.vision && (await ownProcessor(files, model.vision));
  return { config, model, tensors, unused: unusedTensors(model, stored), ...text, processor, files: files.list };
}

export const openSafetensors = (folder: Folder): Promise<Assembly | undefined> => openSaved(folder, SINGLE_FILE);

export const openPyTorchModel = (folder: Folder): Promise<Assembly | undefined> => openSaved(folder, PYTORCH_FILE);
