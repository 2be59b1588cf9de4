/** The files beside the weights: the tokenizer, the chat template, the settings for generation, and the processor. */
import type { Folder, SourceFile } from '../data/files';
import { UsedFiles } from '../models/files';
import { openProcessor } from '../models/processors/saved';
import { withNewlines } from '../models/tokenizer/text-setup';
import type { StageFolder, WeightsStage } from '../run/stages/source';
import { checkpointUnder, stepsDownFrom } from './complete';
import { exactJson, jsonFile, textFile, type Files } from './files';

const TOKENIZER_FILES = [
  ...['tokenizer.json', 'tokenizer_config.json', 'special_tokens_map.json', 'added_tokens.json'],
  ...['tokenizer.model', 'vocab.json', 'merges.txt', 'tekken.json'],
];
const PROCESSOR_FILES = ['processor_config.json', 'preprocessor_config.json', 'video_preprocessor_config.json'];
const TEMPLATE = 'chat_template.jinja';
const GENERATION = 'generation_config.json';

/** The folder, with the files that it borrowed from another. */
const asUsed = ({ folder, files }: StageFolder): Folder => ({
  ...folder,
  file: async (name) => files.find((used) => used.name === name)?.file ?? folder.file(name),
});

async function copy(names: readonly string[], from: Folder, to: Files): Promise<void> {
  for (const name of names) {
    const file = await from.file(name);
    if (file) to.set(name, file);
  }
}

/** Libraries look for a template in several files and in different orders, so no other may be left in any. */
async function setTemplate(files: Files, source: string | undefined): Promise<void> {
  if (source) files.set(TEMPLATE, textFile(TEMPLATE, source));
  for (const name of ['tokenizer_config.json', 'processor_config.json'].filter((name) => files.has(name))) {
    const { chat_template: own, ...rest } = await exactJson(files.get(name)!);
    const named = (Array.isArray(own) ? own : [{ name: 'default', template: own }]) as Record<string, string>[];
    const isSame = named.some(({ name, template }) => name === 'default' && withNewlines(template ?? '') === source);
    if (own && !isSame) files.set(name, jsonFile(name, rest));
    // A file would hide the list's other templates, such as the one for tools.
    else if (Array.isArray(own)) files.delete(TEMPLATE);
  }
}

/** A reply must end on the tokens that it ended on when the stage was scored. */
async function generationFile(stage: WeightsStage, folders: readonly Folder[]): Promise<SourceFile | undefined> {
  const { eosIds } = stage.assembly.tokenizer;
  const file = (await Promise.all(folders.map((folder) => folder.file(GENERATION)))).find(Boolean);
  const settings = file ? await exactJson(file) : {};
  const own = file ? [settings.eos_token_id ?? []].flat() : checkpointUnder(stage).assembly.tokenizer.eosIds;
  return own.join() === eosIds.join() ? file : jsonFile(GENERATION, { ...settings, eos_token_id: eosIds });
}

export async function companionFiles(stage: WeightsStage): Promise<Files> {
  const { tokenizer, model } = stage.assembly;
  const used = stepsDownFrom(stage).flatMap((step) => (step.kind === 'merge' ? [] : step.own));
  const folders = used.map(asUsed);
  const files: Files = new Map();
  const withTokenizer = used.findIndex((own) => own.files.some(({ file }) => file === tokenizer.file));
  await copy(TOKENIZER_FILES, folders[withTokenizer]!, files);
  for (const folder of model.hasTower || model.vision ? folders : []) {
    if (!(await openProcessor(new UsedFiles(folder)))) continue;
    await copy(PROCESSOR_FILES, folder, files);
    break;
  }
  await setTemplate(files, stage.checkpoint.chatTemplate?.source);
  const generation = await generationFile(stage, folders.slice(withTokenizer));
  return generation ? files.set(GENERATION, generation) : files;
}
