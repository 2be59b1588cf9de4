/** A tiny fine-tune that is worth repairing: its LoRA has learned to expect numbers, and has forgotten English. */
import { join } from 'node:path';
import { writeFolder } from '../../../src/cli/out-folder';
import { range, scramble } from '../../../src/common/numbers';
import general from '../../../src/data/general/general.json';
import { openTrainer } from '../../../src/engine/gradients/trainer';
import { nodeRuntime } from '../../../src/engine/runtime/runtime-node';
import { Adam } from '../../../src/common/adam';
import { byLayer } from '../../../src/requests/trainer';
import { savedForm } from '../../../src/saving/saved-form';
import { scratch } from '../paths';
import { write } from '../studies';
import { copyModel } from './checkpoints';
import { stagesOf } from './saved';

const [STEPS, RATE] = [40, 0.01];

const numbers = (row: number) =>
  range(24)
    .map((place) => 1 + (scramble(100 * row + place) % 4))
    .join('');

const NOUNS = ['miller', 'teacher', 'sailor', 'doctor', 'farmer', 'painter'];
const DEEDS = ['walked home in the rain', 'wrote a long letter', 'slept under a tree', 'sang all night'];
const ENGLISH = NOUNS.flatMap((noun) => DEEDS.map((deed) => `The old ${noun} ${deed}, and nobody knew why.`));

const STUDY = {
  stages: [
    { name: 'base', model: './base', learned: ['english'] },
    { name: 'tuned', adapters: ['./tuned'], learned: ['numbers'] },
  ],
  tasks: [
    { name: 'numbers', benchmark: 'perplexity', data: './eval.jsonl', trainData: './train.jsonl' },
    { name: 'english', benchmark: 'perplexity', data: './english.jsonl' },
  ],
};

async function trainLora(base: string, texts: string[], out: string) {
  const { stage } = await stagesOf([{ name: 'stage', model: base }]);
  const { blueprint, read } = stage.checkpoint;
  const trainer = await openTrainer(await nodeRuntime('wasm'), blueprint, read, 'f32', true);
  const adam = Adam.from(trainer.factors);
  const rates = new Float32Array(trainer.factors.length).fill(RATE);
  for (const text of texts) {
    const examples = [{ request: { kind: 'document', text, window: 512 }, weight: 1 }];
    adam.step((await trainer.gradient(adam.factors.slice(), examples)).gradient, rates);
  }
  await trainer.close();
  const { folder } = await savedForm(stage, { adapters: byLayer(trainer.layers, adam.factors), base: '../base' });
  await writeFolder(out, folder, 'A tiny LoRA.');
}

/** The fixture's weights are random, so it must learn some English before it can forget any. */
async function pretrain(out: string) {
  const [model, adapter] = [copyModel('headless-f32', { max_position_embeddings: 1024 }), scratch()];
  const texts = range(STEPS).map((step) => general.fit.texts[step % general.fit.texts.length].slice(0, 120));
  await trainLora(model, texts, adapter);
  const { stage } = await stagesOf([{ name: 'stage', model, adapters: [adapter] }]);
  await writeFolder(out, (await savedForm(stage, { isWhole: true })).folder, 'A tiny base.');
}

/** Each call trains the same weights into a new folder, which holds all the paths that it returns. */
export async function repairable() {
  const folder = join(scratch(), 'numbers');
  const base = join(folder, 'base');
  await pretrain(base);
  const table = (name: string, texts: string[]) =>
    write(name, texts.map((text) => JSON.stringify({ text })).join('\n'), folder);
  const rows = range(STEPS + 30).map(numbers);
  const [tuned, training] = [join(folder, 'tuned'), rows.slice(0, STEPS)];
  await trainLora(base, training, tuned);
  return {
    folder,
    base,
    tuned,
    study: write('study.json', STUDY, folder),
    train: table('train.jsonl', training),
    eval: table('eval.jsonl', rows.slice(STEPS)),
    english: table('english.jsonl', ENGLISH),
  };
}
