/** Which files of a folder make a checkpoint, and what to say when they are not there. */
import * as v from 'valibot';
import { readJson, type Folder, type SourceFile } from '../../data/files';
import { InputError } from '../../errors';

const SHARD_INDEX = 'model.safetensors.index.json';
const ShardIndex = v.object({
  weight_map: v.record(v.string(), v.pipe(v.string(), v.regex(/^[^\\/]+\.safetensors$/))),
});

export interface AddedFile {
  file: SourceFile;
  position: number;
}

/** Gathers the files that a checkpoint uses. */
export class CheckpointFiles {
  readonly list: { name: string; file: SourceFile }[] = [];

  constructor(private readonly folder: Folder) {}

  async add(name: string): Promise<AddedFile | undefined> {
    const file = await this.folder.file(name);
    return file && { file, position: this.list.push({ name, file }) - 1 };
  }

  async addJson(name: string): Promise<Record<string, unknown> | undefined> {
    const added = await this.add(name);
    return added && readJson(added.file);
  }
}

export function missingConfig({ label, names }: Folder): InputError {
  if (names.includes('adapter_config.json')) {
    return new InputError(
      `${label}: this is an adapter. Merge it into its base (PEFT's merge_and_unload) and save that.`,
    );
  }
  const inner = names.find((name) => /^checkpoint-\d+$/.test(name));
  const mend = inner
    ? `Name one checkpoint in it, such as ${label}/${inner}.`
    : 'Name the folder that save_pretrained wrote.';
  return new InputError(`${label}: there is no config.json. ${mend}`);
}

export async function findWeights(files: CheckpointFiles, { label, names }: Folder): Promise<AddedFile[]> {
  const single = await files.add('model.safetensors');
  if (single) return [single];

  const index = await files.addJson(SHARD_INDEX);
  if (!index) {
    const other = names.find((name) => /^pytorch_model.*\.bin$|\.gguf$/.test(name));
    throw new InputError(
      `${label}: there is no model.safetensors${other ? `, and ${other} is not read` : ''}. ` +
        'Load the model with transformers and call save_pretrained, which writes safetensors.',
    );
  }
  if (!v.is(ShardIndex, index))
    throw new InputError(`${label}/${SHARD_INDEX}: it lists no shards. Save the model again.`);
  const shards: AddedFile[] = [];
  for (const name of [...new Set(Object.values(index.weight_map))].sort()) {
    const shard = await files.add(name);
    if (!shard) throw new InputError(`${label}: the shard ${name} is missing. Copy or download it again.`);
    shards.push(shard);
  }
  return shards;
}
