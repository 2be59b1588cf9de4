import { cpSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { diskFiles } from '../../../src/data/disk-node';
import { checkpointOf } from '../../../src/models/checkpoint';
import { openModel } from '../../../src/models/open';
import { loadTokenizer } from '../../../src/models/tokenizer/tokenizer';
import { FIXTURES, scratch } from '../paths';
import { readJson, write } from '../studies';

export const modelPath = (name: string) => join(FIXTURES, 'models', name);

export const checkpointAt = async (folder: string) =>
  checkpointOf(await openModel((await diskFiles('.').folder(folder))!, 'q8'));

export async function tokenizerOf(name: string) {
  const { blueprint } = await checkpointAt(modelPath(name));
  return loadTokenizer(readJson(join(modelPath(name), 'tokenizer.json')), blueprint.tokenizer);
}

export function copyOf(folder: string) {
  const copy = scratch();
  cpSync(folder, copy, { recursive: true });
  return copy;
}

export function copyModel(name: string, config: object = {}, folder = join(scratch(), name)) {
  cpSync(modelPath(name), folder, { recursive: true });
  if (Object.keys(config).length > 0)
    write('config.json', { ...readJson(join(folder, 'config.json')), ...config }, folder);
  return folder;
}

export function safetensors(header: object, data: Uint8Array) {
  const json = Buffer.from(JSON.stringify(header));
  return Buffer.concat([Buffer.from(BigUint64Array.of(BigInt(json.length)).buffer), json, data]);
}

/** `edit` may change the header and the tensors' bytes in place. Each entry then gets bytes of its own, with no gaps. */
export function editWeights(folder: string, edit: (header, data: Buffer) => void, file = 'model.safetensors') {
  const bytes = readFileSync(join(folder, file));
  const end = 8 + Number(bytes.readBigUInt64LE());
  const [header, data] = [JSON.parse(bytes.subarray(8, end).toString()), bytes.subarray(end)];
  edit(header, data);
  const entries = Object.entries(header).filter(([, entry]) => entry?.data_offsets);
  entries.sort(([, a], [, b]) => a.data_offsets[0] - b.data_offsets[0]);
  let filled = 0;
  const parts = entries.map(([name, entry]) => {
    const part = data.subarray(...entry.data_offsets);
    header[name] = { ...entry, data_offsets: [filled, (filled += part.length)] };
    return part;
  });
  write(file, safetensors(header, Buffer.concat(parts)), folder);
  return folder;
}

/** A folder as transformers' Trainer leaves it with PEFT. Each fixture adapter is a snapshot, and the last is saved twice. */
export function trainerFolder(base: string, adapters: Record<number, string>) {
  const folder = join(scratch(), 'my run');
  const last = Object.values(adapters).at(-1)!;
  for (const [place, adapter] of [
    ...Object.entries(adapters).map(([step, name]) => [`checkpoint-${step}`, name]),
    ['', last],
  ]) {
    cpSync(join(FIXTURES, 'adapters', adapter), join(folder, place), { recursive: true });
    const config = readJson(join(folder, place, 'adapter_config.json'));
    write('adapter_config.json', { ...config, base_model_name_or_path: base }, join(folder, place));
    for (const name of ['optimizer.pt', 'training_args.bin', 'README.md'])
      write(name, 'not for us', join(folder, place));
    write('trainer_state.json', { log_history: [] }, join(folder, place));
  }
  return folder;
}
