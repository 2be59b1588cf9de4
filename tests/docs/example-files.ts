/** A folder that has a tiny version of every file and model that the manual's examples name. */
import { cpSync, mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { copyModel, trainerFolder } from '../support/models/checkpoints';
import { FIXTURES, ROOT, scratch } from '../support/paths';
import { predictionsFolder, THREE_BY_THREE } from '../support/results/predictions';
import { tinyStudy, write } from '../support/studies';

export function exampleFiles() {
  const folder = scratch();
  const copy = (from: string, ...places: string[]) =>
    places.forEach((place) => cpSync(from, join(folder, place), { recursive: true }));
  const fixture = (path: string) => join(FIXTURES, path);

  // A local folder takes precedence over the Hub's model of the same name.
  const base = copyModel('headless-f32', { max_position_embeddings: 2048 }, join(folder, 'HuggingFaceTB/SmolLM2-135M'));
  copy(base, 'HuggingFaceTB/SmolLM2-135M-Instruct', 'plain/checkpoint-500', 'replay/checkpoint-500', 'bulgarian');
  copy(trainerFolder(base, { 500: 'lora' }), 'training-output');
  write('trainer_state.json', { global_step: 500, max_steps: 500 }, join(folder, 'training-output/checkpoint-500'));
  copy(fixture('adapters/lora'), 'lora', 'a1', 'b2');
  copy(fixture('adapters/dora'), 'b1', 'a2');
  copy(fixture('gguf/llama.Q2_K.gguf'), 'tuned.Q4_K_M.gguf');
  copy(fixture('exports/qwen2-q4'), 'my-export');
  copy(join(ROOT, 'public/example'), 'public/example');
  copy(join(folder, 'HuggingFaceTB'), 'public/example/HuggingFaceTB');

  copy(fixture('rows/passages.jsonl'), 'news.jsonl');
  write('train.jsonl', { question: 'My kettle is late.', answer: 'delivery' }, folder);
  write('study.json', tinyStudy({ stages: ['before', 'after'].map((name) => ({ name, model: base })) }), folder);

  const predictions = predictionsFolder(THREE_BY_THREE);
  copy(predictions, 'predictions');
  copy(join(predictions, 'annotations0.json'), 'TextVQA_0.5.1_val.json');
  copy(join(predictions, '1-textvqa.jsonl'), 'base.jsonl');
  copy(join(predictions, '3-textvqa.jsonl'), 'tuned.jsonl');

  for (const [stage, acc] of Object.entries({ base: 0.6, tuned: 0.5 })) {
    mkdirSync(join(folder, stage));
    const log = { results: { arc_easy: { 'acc,none': acc } }, config: { model_args: `pretrained=${stage}` } };
    write('results_2026-01-01T00-00-00.json', log, join(folder, stage));
    copy(join(folder, stage), `logs/${stage}`);
  }
  copy(base, 'tuned');
  return folder;
}
