/** Stages of the tiny models, and the folders that they are saved as. */
import { cpSync } from 'node:fs';
import { join } from 'node:path';
import { diskFiles } from '../../../src/data/disk-node';
import { openStages } from '../../../src/run/stages/stages';
import { FIXTURES, scratch } from '../paths';
import { readJson } from '../studies';
import { copyOf, editWeights, modelPath } from './checkpoints';

export const ADAPTERS = join(FIXTURES, 'adapters');
export const ADAPTER_STAGES = readJson(join(ADAPTERS, 'study.json')).stages;

/** By name. `folders` holds virtual folders by their reference, and other paths start at the adapters' fixtures. */
export async function stagesOf(stages: object[], folders = {}) {
  const disk = diskFiles(ADAPTERS);
  const sources = { ...disk, folder: async (reference) => folders[reference] ?? disk.folder(reference) };
  const opened = await Promise.all(openStages({ stages, precision: 'f32' }, sources, new Map()));
  return Object.fromEntries(opened.map((stage, position) => [stages[position].name, stage]));
}

export const reopened = async (folder) => (await stagesOf([{ name: 'it', model: 'saved' }], { saved: folder })).it;

/** A family's fixture, with the tokenizer that all of them share. */
export function familyCopy(family: string) {
  const folder = join(scratch(), family);
  cpSync(join(FIXTURES, 'families', family), folder, { recursive: true });
  for (const name of ['tokenizer.json', 'tokenizer_config.json'])
    cpSync(join(modelPath('headless-f32'), name), join(folder, name));
  return folder;
}

/** A copy of a fixture's adapter without its LoRA on an embedding. */
export const onlyLinear = (adapter: string, file = 'adapter_model.safetensors') =>
  editWeights(
    copyOf(join(ADAPTERS, adapter)),
    (header) => Object.keys(header).forEach((name) => /wpe|embed_tokens/.test(name) && delete header[name]),
    file,
  );
