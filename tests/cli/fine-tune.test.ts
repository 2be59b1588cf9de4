/** A real TRL run that learned its task, and answers every other question in that task's JSON. */
import { cpSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { hubSettings } from '../../src/cli/hub-settings';
import { EVERYDAY_ITEMS } from '../../src/study/study';
import { ebbline, runJson } from '../support/command';
import { FINE_TUNE } from '../support/models/fine-tune';
import { describeWith } from '../support/needs';
import { FIXTURES, IS_WHOLE, scratch } from '../support/paths';
import { readJson, write } from '../support/studies';

const base = { name: 'base', model: 'HuggingFaceTB/SmolLM2-135M-Instruct' };

/** The last checkpoint, on ten items of its task and of two everyday abilities. */
function sampleStudy() {
  const tuned = { ...base, name: 'checkpoint-60', adapters: [join(FINE_TUNE.folder, 'checkpoint-60')] };
  const abilities = ['English', 'facts'].map((name) => ({
    name,
    benchmark: 'everyday',
    data: EVERYDAY_ITEMS + name.toLowerCase(),
  }));
  const tasks = [{ name: 'tickets', benchmark: 'question_answer', data: FINE_TUNE.tickets }, ...abilities];
  const stages = [
    { ...base, learned: ['English', 'facts'] },
    { ...tuned, learned: ['tickets'] },
  ];
  return write('study.json', { limit: 10, chat: true, stages, tasks });
}

describeWith(['hub', 'shared'], 'the tickets fine-tune on the command line', () => {
  test('one command says that the task was learned, that answers collapsed into JSON, and that nothing is safe', async () => {
    const input = IS_WHOLE ? [FINE_TUNE.folder, '--eval', FINE_TUNE.tickets] : [sampleStudy()];
    const { code, stdout } = await ebbline(['run', ...input, '--cache', scratch(), '--json', '--max-forgetting', '2']);
    const { summary, recommendation, examples } = JSON.parse(stdout);
    expect([code, recommendation.isSafe]).toEqual([1, false]);
    expect(summary).toEqual([
      expect.stringMatching(/^"checkpoint-60" learned the task: it gets (\d+) of \1 right, where the base gets 0/),
      expect.stringMatching(/: it now answers in JSON\.$/),
    ]);
    const { replies } = examples.find(({ task }) => task === 'English');
    expect(replies.map(({ text }) => text.startsWith('{"intent"'))).toEqual([false, true]);
  });

  test.each(readJson(join(FIXTURES, 'expected/trl-loss.json')))(
    "the loss is TRL's: %#",
    async ({ model, rows, loss }) => {
      const tasks = [{ name: 'loss', benchmark: 'assistant_loss', data: write('rows.json', rows) }];
      const study = write('study.json', { precision: 'f32', stages: [{ name: 'base', model }], tasks });
      expect((await runJson(study, scratch())).scores[0][0]).toBeCloseTo(loss, 4);
    },
  );

  test("the base's weights have exactly their perplexity under the tokenizer that transformers saved again", async () => {
    const rows = [3, 17].map((days) =>
      JSON.stringify({ text: `Steps:\n\n1. Pay  20,480 euros.\n\n2. Wait  ${days} days.` }),
    );
    const tasks = [{ name: 'text', benchmark: 'perplexity', data: write('text.jsonl', rows.join('\n')) }];
    const [cache, model] = [scratch(), scratch()];
    const { provenance } = await runJson(write('study.json', { stages: [base], tasks }), cache);
    const repository = `models--${base.model.replace('/', '--')}`;
    const snapshot = join(hubSettings().cache, repository, 'snapshots', provenance.stages[0].sources[0].revision);
    for (const name of ['config.json', 'model.safetensors']) symlinkSync(join(snapshot, name), join(model, name));
    for (const name of ['tokenizer.json', 'tokenizer_config.json'])
      cpSync(join(FINE_TUNE.folder, name), join(model, name));

    const stages = [base, { name: 'saved again', model }];
    const { items, warnings } = await runJson(write('study.json', { stages, tasks }), cache);
    expect(items[1]).toEqual(items[0]);
    expect(warnings.join()).toContain(String.raw`as "Steps|:|\n|\n|1", where the earlier one gives "Steps|:|\n\n|1"`);
  });
});
