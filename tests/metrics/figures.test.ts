/** What the figures draw. */
import { parseHTML } from 'linkedom';
import { expect, test } from 'vitest';
import { figuresOf } from '../../src/report/figures/figures';
import { figureSvg } from '../../src/report/figures/svg';
import { reportOf } from '../../src/report/report-of';
import { pathTo } from '../../src/study/sequences';
import { lessonCuts, longNames, pasted, smallCheckup } from '../support/results/shapes';

const { document } = parseHTML('<!doctype html><html></html>');
const CUTS = lessonCuts();

const named = (report, name: string, tasks?: number[]) => figuresOf(report, tasks).find((one) => one.name === name);
const found = (figure, selector: string) => [
  ...parseHTML(figureSvg(figure, document, true)).document.querySelectorAll(selector),
];
const textsOf = (figure, selector = 'text') => found(figure, selector).map(({ textContent }) => textContent);

test('a checkup leads with its tasks before and after, and has no figure that says nothing there', () => {
  const figures = figuresOf(reportOf(smallCheckup()));
  expect(figures.map(({ name }) => name)).toEqual(['before-and-after', 'matrix-scores', 'task-5', 'task-6']);
  expect(figures[0].finding).toBe(
    'eval went from 0.0 to 95.0, and 1 of 3 everyday abilities clearly fell: reading, from 90.0 to 10.0',
  );
  expect(textsOf(figures[0], '[aria-label=text] text')).toEqual([
    ...['eval (taught)', 'reading', 'facts', 'stopping'],
    ...['0.0 → 95.0', '90.0 → 10.0', '75.0 → 72.5', '50.0 → 100.0'],
  ]);
  expect(textsOf(figures[0])).toEqual(expect.arrayContaining(['base', 'worse', 'better', 'no clear change']));
});

test('each kind of report leads with the figure that tells its story', async () => {
  const lead = (result, tasks?: number[]) => figuresOf(reportOf(result), tasks)[0];
  const many = await longNames(2, 57);
  expect(lead(many)).toMatchObject({
    name: 'before-and-after',
    finding: expect.stringMatching(/^45 of 57 tasks fell/),
  });
  expect(lead(many, [3, 4]).name).toBe('scores');
  expect(lead(await longNames(1, 57)).name).toBe('matrix-scores');
  expect(['pictures/sequential', 'pictures/methods', 'languages/plain'].map((cut) => lead(CUTS[cut]).name)).toEqual([
    'scores',
    'average',
    'learning-against-forgetting',
  ]);
});

test('the parts of a group are in a heat map only if they are picked', async () => {
  const result = await pasted('model,arc,mmlu,anatomy\nbase,60,50,40\ntuned,55,45,20');
  result.provenance.tasks[2].isPart = true;
  const report = reportOf(result);
  const cells = (tasks?: number[]) => textsOf(named(report, 'matrix-scores', tasks), '[aria-label=text] text');
  expect([cells(), cells([2])]).toEqual([
    ['60.0', '55.0', '50.0', '45.0'],
    ['40.0', '20.0'],
  ]);
  expect(figuresOf(report, [2]).flatMap(({ task }) => task ?? [])).toEqual([2]);
  expect(figuresOf(report, []).map(({ name }) => name)).toEqual(['average', 'forgetting']);
});

test('each cell of the change map is against the best earlier stage of its own sequence', () => {
  const report = reportOf(CUTS['pictures/joint']);
  const { study, scores } = report;
  const drawn = study.tasks.map((_, task) =>
    textsOf(named(report, 'matrix-change', [task]), '[aria-label=text] text').filter(Boolean),
  );
  const expected = study.tasks.map((_, task) =>
    scores.slice(1).map((row, at) => {
      const earlier = pathTo(study.stages, at + 1).slice(0, -1);
      return expect.closeTo(row[task] - Math.max(...earlier.map((stage) => scores[stage][task])), 0.9);
    }),
  );
  expect(drawn.map((column) => column.map((text) => Number(text.replace('−', '-').replace('±', ''))))).toEqual(
    expected,
  );
  // The scores are 54, 24, 7, 4 and 66.
  expect(drawn[4].slice(0, 4)).toEqual(['−30.0', '−47.0', '−50.0', '+12.0']);
});

test('the scale of a heat map has the shades of the cells that it names', async () => {
  const report = reportOf(await pasted('model,arc,mmlu\nbase,75,50\ntuned,55,60'));
  const shades = (name: string, selector: string) =>
    found(named(report, name), selector).map((one) => ['fill', 'fill-opacity'].map((key) => one.getAttribute(key)));
  const [scale, cells] = ['svg svg > path', '[aria-label=cell] rect'].map((own) => shades('matrix-change', own));
  expect(textsOf(named(report, 'matrix-change'), 'svg svg > text').slice(0, 6).join(', ')).toBe(
    'Change in points, 20 worse, 10, 0, 10, 20 better',
  );
  expect([cells[1], cells[3]]).toEqual([scale[0], scale[3]]);
  expect(shades('matrix-scores', '[aria-label=cell] rect')[0]).toEqual(shades('matrix-scores', 'svg svg > path')[3]);
});

test.each([
  ['scores', 'Normalized accuracy', 'Stage'],
  ['perplexity', 'Perplexity', 'Stage'],
  ['weights', 'L2 distance', 'Layer'],
  ['matrix-scores', 'Stage', 'Task'],
  [
    'learning-against-forgetting',
    'Learning: fall in Bulgarian perplexity, %',
    'Forgetting: rise in English perplexity, %',
  ],
])('%s has the titles of its axes, and can go without its headline', (name, y, x) => {
  const figure = named(reportOf(CUTS['languages/plain']), name);
  expect(textsOf(figure).slice(-2)).toEqual([y, x]);
  expect([false, true].map((isBare) => figureSvg(figure, document, isBare).includes(figure.title + '. '))).toEqual([
    true,
    false,
  ]);
});
