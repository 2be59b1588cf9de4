/** Opening and browsing a result of 20 stages, 20 tasks and 1,000 four-way questions each, in Chromium. */
import { statSync } from 'node:fs';
import { range } from '../../../src/common/numbers';
import { button, drop, launch, openPage } from '../../support/browser/chromium';
import { serve } from '../../support/command';
import { scoredResult, seeded } from '../../support/results/results';
import { write } from '../../support/studies';
import { timed, watchLongTasks } from '../contenders';

const [STAGES, TASKS, ITEMS] = [20, 20, 1000];

function largeResult() {
  const random = seeded(0);
  const choices = ['red', 'green', 'blue', 'black'];
  const items = range(ITEMS).map((item) => ({
    id: String(item),
    preamble: 0,
    requests: [
      {
        kind: 'likelihood',
        context: `Question: What colour has thing ${item}?\nAnswer:`,
        continuations: choices.map((choice) => ` ${choice}`),
      },
    ],
    target: { kind: 'choice', choices, gold: item % 4 },
  }));
  const answer = (item: number, skill: number) => [
    {
      kind: 'likelihood',
      texts: range(4).map((choice) => ({
        logProbs: [Math.fround(-3 - random() + (choice === item % 4 ? skill : 0))],
        offsets: [0],
      })),
    },
  ];
  return {
    ...scoredResult(
      range(TASKS).map(() => range(STAGES).map(() => [0])),
      range(STAGES).map((stage) => [stage]),
    ),
    tasks: range(TASKS).map(() => ({ preambles: [''], items })),
    responses: range(STAGES).map((stage) =>
      range(TASKS).map((task) => range(ITEMS).map((item) => answer(item, stage < task ? 0 : 1 / (1 + stage - task)))),
    ),
  };
}

export async function reportBench() {
  const result = largeResult();
  delete result.provenance.reading;
  const path = write('large.json', result);
  const [server, context] = [await serve(), await launch()];
  try {
    const other = await context.newPage();
    await other.setContent('<input type="file">');
    await other.locator('input').setInputFiles(path);
    const parsing = await other.evaluate(`document.querySelector('input').files[0].text().then((text) => {
      const started = performance.now();
      JSON.parse(text);
      return (performance.now() - started) / 1000;
    })`);
    await other.close();

    const page = await openPage(context, server.url);
    const { total } = await timed(
      async () => (await drop(page, path), void (await page.locator('tbody tr:last-child').waitFor())),
    );
    console.log(
      `${Math.round(statSync(path).size / 1e6)} MB open in ${total.toFixed(2)} s. JSON.parse takes ${parsing.toFixed(2)} s, so the aim is ${(3 * parsing + 1).toFixed(2)} s.`,
    );

    await page.locator('figure svg').waitFor();
    const scroll = async () => {
      for (const distance of [...Array(8).fill(500), -8000])
        await page.mouse.wheel(0, distance).then(() => page.waitForTimeout(80));
    };
    await watchLongTasks(page);
    await scroll();
    await page.locator('nav').getByText('Items').click();
    for (const filter of ['Forgotten', 'Learned', 'Recovered', 'All']) {
      await page.locator('[aria-pressed]', { hasText: filter }).click();
      await scroll();
    }
    await button(page, 'Next').click();
    await page.getByLabel('Search').pressSequentially('thing 12', { delay: 80 });
    await scroll();
    const longest = await page.evaluate('longest');
    console.log(
      `Longest task on the page's thread while filtering and scrolling: ${longest ? `${Math.round(longest)} ms` : 'under 50 ms'}.`,
    );
  } finally {
    await Promise.all([context.close(), server.close()]);
  }
}
