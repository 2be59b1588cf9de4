import { median } from '../../../src/common/numbers';
import { button, launch, openAsIs } from '../../support/browser/chromium';
import { runJson } from '../../support/command';
import { pagesHost } from '../../support/browser/pages-host';
import { scratch } from '../../support/paths';
import { timed } from '../contenders';
import { printRows } from '../figures';

/** A first visit to a static host. */
async function visit(lesson: string, isRun: boolean) {
  const [host, context] = [await pagesHost(), await launch()];
  try {
    const { page, total: shownAfter } = await timed(async () => {
      const page = await openAsIs(context, `${host.url}?device=wasm#lesson/${lesson}/report`);
      await page.getByRole('figure').getByRole('img').first().waitFor();
      return { page };
    });
    const opening = host.bytes();
    const { total } = await timed(async () => {
      if (!isRun) return;
      await page.getByRole('link', { name: '2 Run' }).click();
      await button(page, 'Run it on this machine').click();
      await page.getByText('The numbers came out the same').waitFor({ timeout: 600_000 });
    });
    return { shownAfter, opening, total, more: host.bytes() - opening };
  } finally {
    await context.close();
    host.close();
  }
}

export async function lessonsBench(rounds: number) {
  const [pictures, commandLine] = [[], []];
  for (let round = 0; round < rounds; round++) {
    pictures.push(await visit('pictures', true));
    commandLine.push(await timed(() => runJson('pictures', scratch())));
  }
  const seconds = (runs) => `${median(runs.map(({ total }) => total)).toFixed(1)} s`;
  const opening = ({ opening, shownAfter }) => `${Math.round(opening / 1e3)} kB, ${shownAfter.toFixed(1)} s`;
  printRows(
    ['work', 'cost'],
    [
      ['pictures: until the recording shows', opening(pictures[0])],
      ['languages: until the recording shows', opening(await visit('languages', false))],
      ['pictures: the run in Chromium', `${(pictures[0].more / 1e6).toFixed(1)} MB, ${seconds(pictures)}`],
      ['pictures: the run on the command line', seconds(commandLine)],
    ],
  );
}
