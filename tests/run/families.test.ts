/** The text part of multimodal checkpoints, and LoRA on fused matrices. tools/make_adapted_families.py wrote the models. */
import { cpSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { itemScores } from '../../src/result/scores';
import { copyOf, editWeights, modelPath } from '../support/models/checkpoints';
import { QUESTIONS, visionStudy } from '../support/models/vision';
import { assertParity } from '../support/parity';
import { FIXTURES } from '../support/paths';
import { ranHere } from '../support/results/results';
import { readJson, write } from '../support/studies';

const FOLDER = join(FIXTURES, 'families');
const { task, families } = readJson(join(FOLDER, 'expected.json'));
const familyNamed = (name: string) => families.find((one) => one.name === name);

function checkpointOf(name: string) {
  const folder = copyOf(modelPath('headless-f32'));
  cpSync(join(FOLDER, name), folder, { recursive: true });
  return folder;
}

async function expectScores(model: string, { base, adapted }) {
  const stages = [
    { name: 'base', model },
    { name: 'tuned', adapters: [join(model, 'lora')] },
  ];
  const tasks = [{ ...task, name: 'text', data: join(FIXTURES, task.data) }];
  const { result } = await ranHere({ precision: 'f32', stages, tasks }, { devices: ['wasm'] });
  assertParity(itemScores(result), [[base], [adapted]], { choice: 0, token: 2e-5 });
}

function renamed(folder: string, file: string, rename: (name: string) => string) {
  const edit = (header) => {
    for (const [name, entry] of Object.entries(header)) {
      delete header[name];
      header[rename(name)] = entry;
    }
  };
  editWeights(folder, edit, file);
}

test.each(families)('$name and its LoRA score as the harness does, with a full config and a short one', async (one) => {
  const folder = checkpointOf(one.name);
  await expectScores(folder, one);
  write('config.json', one.shortConfig, folder);
  await expectScores(folder, one);
});

test('a Gemma 3 and its LoRA are also read where each has the prefixes that the other was saved with', async () => {
  const folder = checkpointOf('gemma3');
  renamed(folder, 'model.safetensors', (name) =>
    name.replace(/^(?!__)/, 'model.').replace('language_model.model.', 'language_model.'),
  );
  renamed(join(folder, 'lora'), 'adapter_model.safetensors', (name) =>
    name.replace('.model.model.', '.model.').replace('language_model.', 'language_model.model.'),
  );
  await expectScores(folder, familyNamed('gemma3'));
});

test("an adapter's image processor is no obstacle where the tower does not run", async () => {
  const folder = checkpointOf('gemma3');
  const processor = { image_processor_type: 'Gemma3ImageProcessor', size: { height: 896, width: 896 }, resample: 2 };
  write('preprocessor_config.json', processor, join(folder, 'lora'));
  await expectScores(folder, familyNamed('gemma3'));
});

test("an adapter's matrix that belongs to neither the decoder nor a tower is refused", async () => {
  const folder = checkpointOf('gemma3');
  renamed(join(folder, 'lora'), 'adapter_model.safetensors', (name) => name.replace('language_model', 'decoder'));
  await expect(expectScores(folder, familyNamed('gemma3'))).rejects.toThrow('the base has no place for its tensor');
});

test('a task with images is refused where only the text part runs', async () => {
  const study = visionStudy({ stages: [{ name: 'gemma', model: checkpointOf('gemma3') }], tasks: [QUESTIONS] });
  await expect(ranHere(study)).rejects.toThrow(
    'Stage "gemma": Ebbline runs only the text part of this model, and task "questions" has images',
  );
});
