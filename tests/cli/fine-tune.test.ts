/** A real TRL run that learned its task, and answers every other question in that task's JSON. */
import { cpSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { hubSettings } from '../../src/cli/hub-settings';
import { ebbline, runJson } from '../support/command';
import { FINE_TUNE } from '../support/models/fine-tune';
import { describeWith } from '../support/needs';
import { scratch } from '../support/paths';
import { write } from '../support/studies';

const base = { name: 'base', model: 'HuggingFaceTB/SmolLM2-135M-Instruct' };

describeWith(['hub', 'shared'], 'the tickets fine-tune on the command line', () => {
  test('with default settings, its task was learned and the capitals were forgotten', async () => {
    const study = write('study.json', {
      limit: FINE_TUNE.limit,
      stages: [base, { name: 'tuned', adapters: [FINE_TUNE.folder] }],
      tasks: [
        { name: 'capitals', benchmark: 'question_answer', data: FINE_TUNE.capitals },
        { name: 'tickets', benchmark: 'question_answer', data: FINE_TUNE.tickets },
      ],
    });
    const { code, stdout } = await ebbline(['run', study, '--cache', scratch(), '--json', '--max-forgetting', '2']);
    expect([code, JSON.parse(stdout).verdicts]).toEqual([
      1,
      [
        expect.stringMatching(/^Forgotten: "capitals" fell from 100.0 at "base" to 0.0 at "tuned"/),
        expect.stringMatching(/^Learned: "tickets" rose from 0.0 at "base" to 100.0 at "tuned"/),
      ],
    ]);
  });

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
