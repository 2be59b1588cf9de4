/** The tiny model of each architecture that tools/make_architectures.py wrote. */
import { cpSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { editWeights, modelPath, safetensors } from './checkpoints';
import { FIXTURES, scratch } from '../paths';
import { readJson, write } from '../studies';

const FOLDER = join(FIXTURES, 'architectures');

export const { cases, tasks, generation } = readJson(join(FOLDER, 'cases.json'));

export const caseNamed = (name: string) => cases.find((one) => one.name === name);

export function checkpointWith(config, folder = scratch()) {
  cpSync(modelPath('headless-f32'), folder, { recursive: true });
  cpSync(join(FOLDER, config.model_type), folder, { recursive: true });
  write('config.json', config, folder);
  return folder;
}

/** A tied model with its embedding repeated. Each token's probability is then the original's over `copies`. */
export function withVocabularyTimes(copies: number, config) {
  const folder = checkpointWith({ ...config, vocab_size: config.vocab_size * copies });
  const bytes = readFileSync(join(folder, 'model.safetensors'));
  const end = 8 + Number(bytes.readBigUInt64LE());
  const [header, data] = [JSON.parse(bytes.subarray(8, end).toString()), bytes.subarray(end)];
  const embedding = header['model.embed_tokens.weight'];
  const repeated = Buffer.concat(Array(copies).fill(data.subarray(...embedding.data_offsets)));
  embedding.shape[0] *= copies;
  embedding.data_offsets = [data.length, data.length + repeated.length];
  write('model.safetensors', safetensors(header, Buffer.concat([data, repeated])), folder);
  // This closes the gap that the old embedding left.
  return editWeights(folder, () => {});
}
