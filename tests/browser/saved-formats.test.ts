import { cpSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { drop, pageFaults, runToEnd } from '../support/browser/chromium';
import { visit } from '../support/browser/visit';
import { describeWith } from '../support/needs';
import { FIXTURES, scratch } from '../support/paths';
import { write } from '../support/studies';

describeWith(['browser'], 'formats whose readers the page loads on demand', () => {
  test('a pytorch_model.bin scores as its safetensors do, on a split of a saved data set', async () => {
    const project = join(scratch(), 'project');
    const copy = (from: string, to: string, filter?) =>
      cpSync(join(FIXTURES, from), join(project, to), { recursive: true, filter });
    copy('adapters/gpt2', 'new');
    copy('adapters/gpt2', 'old', (path) => !path.endsWith('.safetensors'));
    copy('pytorch/views', 'old');
    copy('saved-datasets/tickets', 'tickets');
    const stages = ['new', 'old'].map((name) => ({ name, model: `./${name}` }));
    write(
      'study.json',
      { stages, tasks: [{ name: 't', benchmark: 'assistant_loss', data: './tickets/test' }] },
      project,
    );

    const page = await visit();
    await drop(page, project);
    await page.getByText('14 items to score').waitFor();
    const { responses } = await runToEnd(page);
    expect(responses[0][0][6][0].texts[0].logProbs[0]).toBeLessThan(0);
    expect(responses[1]).toEqual(responses[0]);
    expect(await pageFaults(page)).toEqual([]);
  });
});
