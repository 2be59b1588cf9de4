import { parseHTML } from 'linkedom';
import { expect, test } from 'vitest';
import { PAPER } from '../../src/report/figures/figure';
import { figuresOf } from '../../src/report/figures/figures';
import { reportOf } from '../../src/report/report-of';
import { sharedBrowser } from '../support/browser/shared-browser';
import { describeWith } from '../support/needs';
import { lessonCuts, longNames, smallCheckup } from '../support/results/shapes';

/** A figure's width on a screen of 390 pixels, and in a saved file. */
const WIDTHS = [320, 688];

describeWith(['browser'], 'figures in Chromium', () => {
  const browser = sharedBrowser();

  test('no label is cut, on a phone or in a file', async () => {
    const [cuts, { document }] = [lessonCuts(), parseHTML('<!doctype html><html></html>')];
    const results = [cuts['pictures/joint'], cuts['languages/methods'], smallCheckup()];
    results.push(await longNames(2, 57), await longNames(12, 3));
    const plots = results
      .flatMap((result) => figuresOf(reportOf(result)).filter(({ task }) => !task))
      .flatMap(({ name, draw }) => WIDTHS.map((width) => draw({ width, description: name, palette: PAPER, document })));
    const page = await browser().newPage();
    await page.setContent(`<body style="font-family: 'DejaVu Sans'">${plots.map((plot) => plot.outerHTML).join('')}`);
    const cut = await page.locator('text').evaluateAll((texts) =>
      texts.flatMap((text) => {
        const [own, all] = [text, text.closest('svg')!].map((element) => element.getBoundingClientRect());
        const beyond = Math.max(all.left - own.left, own.right - all.right, all.top - own.top, own.bottom - all.bottom);
        return own.width > 0 && beyond > 1
          ? `${text.closest('svg')!.ariaLabel}, ${all.width}: ${text.textContent}`
          : [];
      }),
    );
    expect([plots.length > 50, cut]).toEqual([true, []]);
  });
});
