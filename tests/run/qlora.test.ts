import { expect, onTestFinished, test } from 'vitest';
import { readStudyFile } from '../../src/cli/inputs';
import { openStages } from '../../src/run/stages/stages';
import { copyModel, trainerFolder } from '../support/models/checkpoints';
import { scratch } from '../support/paths';
import { sourcesAt } from '../support/tasks';
import { mockHub } from '../support/web';

const QUANTIZED = { quantization_config: { quant_method: 'bitsandbytes', load_in_4bit: true } };

async function hubOfCopies() {
  const models = scratch();
  copyModel('headless-f32', {}, `${models}/llama`);
  copyModel('headless-f32', QUANTIZED, `${models}/llama-unsloth-bnb-4bit`);
  copyModel('headless-f32', { ...QUANTIZED, _name_or_path: 'tiny/llama' }, `${models}/small`);
  const hub = await mockHub(models);
  onTestFinished(hub.close);
  return (study) => Promise.all(openStages(study, sourcesAt(hub.url), new Map()));
}

test.each(['tiny/llama-unsloth-bnb-4bit', 'tiny/llama-bnb-4bit@unsloth', 'tiny/small'])(
  'an adapter on %s is told its full-precision base, and takes it from --base',
  async (copy) => {
    const [open, run] = [await hubOfCopies(), trainerFolder(copy, { 1: 'lora' })];
    const { message, remedy } = await open((await readStudyFile(run)).study).catch((error) => error);
    expect(message).toContain("which is most likely tiny/llama. For a trainer's folder, add --base tiny/llama.");
    expect(remedy).toMatchObject({ model: copy, original: 'tiny/llama' });

    const [, tuned] = await open((await readStudyFile(run, { base: 'tiny/llama' })).study);
    expect(tuned.substitutions).toMatchObject([{ recorded: copy, used: 'tiny/llama' }]);
  },
);

test('a quantized stage with no adapter may be the fine-tune itself, so its origin is not offered in its place', async () => {
  const opening = (await hubOfCopies())({ stages: [{ name: 'tuned', model: 'tiny/small' }] });
  const { message, remedy } = await opening.catch((error) => error);
  expect(message).toContain('.dequantize()');
  expect(message).not.toContain('tiny/llama');
  expect(remedy.original).toBeUndefined();
});
