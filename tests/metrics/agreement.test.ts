/** Figures, tables and sentences tell the same story. */
import { expect, test } from 'vitest';
import { formatReport } from '../../src/cli/table';
import { methodsOf } from '../../src/report/exports/methods';
import { markdownTables } from '../../src/report/exports/tables';
import { figuresOf } from '../../src/report/figures/figures';
import { lenientChangeAt } from '../../src/report/verdicts/change';
import { verdictsOf } from '../../src/report/verdicts/verdicts';
import { range } from '../../src/common/numbers';
import { reportOf } from '../../src/report/report-of';
import { scoredResult, seeded } from '../support/results/results';
import { forms, right, texts, withFault, withTexts } from '../support/results/verdicts';

const headlines = (report) => Object.fromEntries(figuresOf(report).map(({ name, finding }) => [name, finding]));
const scored = (columns: number[][], learned: number[][]) =>
  scoredResult(
    columns.map((column) => column.map((percent) => right(percent))),
    learned,
  );

test('where only perplexity rose, nothing that shows F_t reads as an all-clear', () => {
  const result = scored(
    [
      [60, 60, 60],
      [0, 0, 0],
    ],
    [[0], [1], []],
  );
  const report = reportOf(withTexts(result, 1, [texts(0, 0), texts(0.5, 0.5), texts(1.2384, 1.2384)]));
  const loss = 'perplexity on "t1" rose by 245.0% at "s2"';
  expect(headlines(report)).toMatchObject({
    scores: `t0 goes from 60.0 at s0 to 60.0 at s2, but ${loss}`,
    forgetting: `Fₜ goes from 0.0 at s1 to 0.0 at s2, but ${loss}`,
    'learning-against-forgetting': `The tasks scored 60.0 when learned, and Fₜ is 0.0 at s2, but ${loss}`,
  });
  for (const text of [formatReport(report), markdownTables(report)])
    expect(text).toContain(`does not show that ${loss}.`);
  expect(methodsOf(result, report)).toContain('only if it also shows without each text’s first token');
});

test('a gain that cancels a loss in F_t does not hide it', () => {
  const columns = [
    [60, 30],
    [40, 70],
  ];
  expect(headlines(reportOf(scored(columns, [[0, 1], []]))).forgetting).toBe(
    'Fₜ is 0.0 at s1, but "t0" fell by 30.0 at "s1"',
  );
});

test('a fall from the zero-shot row shows in the matrix, though F_t leaves that row out', () => {
  expect(headlines(reportOf(scored([[80, 40, 40]], [[], [0], []])))).toMatchObject({
    'matrix-change': 'The largest loss is −40.0, on t0 at s1',
    forgetting: 'Fₜ is 0.0 at s2, but "t0" fell by 40.0 at "s2"',
  });
});

test('a loss of the lenient score is drawn and tabled', () => {
  const report = reportOf(scoredResult([[forms(0, 96), forms(0, 0)]], [[], []]));
  expect(lenientChangeAt(report, 1, 0)).toEqual({ text: '−96.0', direction: 'worse' });
  expect(headlines(report).scores).toBe('t0 (lenient) goes from 96.0 at s0 to 0.0 at s1');
  for (const text of [formatReport(report), markdownTables(report)]) expect(text).toMatch(/^[| ]*s0 .* 96\.0/m);
});

test('a fall within noise is not headlined as a loss', () => {
  expect(headlines(reportOf(scored([[60, 58]], [[0], []])))).toMatchObject({
    scores: 't0 goes from 60.0 at s0 to 58.0 at s1 (no clear loss)',
    'matrix-change': 'The largest loss is −2.0, on t0 at s1 (no clear loss)',
  });
});

test.each([
  [-0.2, 's2 learns most (18.1%), and s1 forgets least (10.5%)'],
  [0.2, 'No stage clearly learns, and s1 forgets least (10.5%)'],
])('a transfer whose target loss moves by %d', (move, headline) => {
  const result = scored([range(3), range(3)], [[], [], []]);
  withTexts(result, 0, [texts(0, 0), texts(0.1, 0.1), texts(0.3, 0.3)]);
  withTexts(result, 1, [texts(0, 0), texts(move / 2, move / 2), texts(move, move)]);
  result.study.transfer = { source: 'en', target: 'bg' };
  result.study.stages[2].after = 's0';
  ['en', 'bg'].forEach((language, task) => (result.study.tasks[task].language = language));
  expect(headlines(reportOf(result))['learning-against-forgetting'].split(', but')[0]).toBe(headline);
});

test('every figure and table says where a stage has no scores, or was run otherwise', () => {
  const result = scored([[60, 60, 20]], [[0], [], []]);
  const faulty = withFault(result, 2);
  result.provenance.tasks[0].setups = [{ shots: '5' }, { shots: '5' }, { shots: '0' }];
  for (const [report, words] of [
    [faulty, 'cores are missing for "s2"'],
    [reportOf(result), 'stages were not run alike on "t0"'],
  ]) {
    for (const text of [...Object.values(headlines(report)), markdownTables(report), methodsOf(result, report)])
      expect(text).toContain(words);
    expect(headlines(report)['matrix-change']).not.toContain('largest loss');
  }
});

test('the methods cite no A_t or F_t where nothing was marked as learned', () => {
  const cites = (learned: number[][]) => {
    const result = scored([[60, 40]], learned);
    return methodsOf(result, reportOf(result)).includes('F_t');
  };
  expect([cites([[], []]), cites([[0], []])]).toEqual([false, true]);
});

test('no headline contradicts the verdicts', () => {
  const random = seeded(11);
  const pick = (values) => values[Math.floor(random() * values.length)];
  const ALL_CLEAR =
    /no clear loss|^No (line|score)|Fₜ (is|goes from .* to) (-|0\.0)|Fₜ ends highest for .* \((-|0\.0).* and/;
  const tally = { allClear: 0, fall: 0 };
  for (let study = 0; study < 200; study++) {
    const stages = range(pick([2, 3, 4]));
    const levels = () => stages.map(() => pick([0, 40, 40, 40, 42, 80]));
    const learned = stages.map(() => range(2).filter(() => random() < 0.4));
    const columns = [levels().map((level) => right(level)), levels().map((level) => forms(level, pick([80, 80, 100])))];
    const result = scoredResult([...columns, columns[0]], learned);
    withTexts(
      result,
      2,
      stages.map(() => pick([texts(0, 0), texts(0, 0), texts(2, 0), texts(1, 1)])),
    );
    if (stages.length > 2 && random() < 0.3) result.study.stages.at(-1).after = 's0';
    const report = reportOf(result);
    const losses = verdictsOf(report).filter(({ kind }) => kind === 'loss');
    const hasLastingLoss = losses.some(({ title }) => title !== 'Fell on the way');
    for (const headline of Object.values(headlines(report))) {
      expect(headline).not.toMatch(/NaN|undefined|learns most/);
      if (losses.length === 0) expect(headline).not.toContain(', but ');
      if (hasLastingLoss && ALL_CLEAR.test(headline)) {
        tally.allClear++;
        expect(headline).toMatch(/, but .* (fell|rose) by/);
      }
      if (losses.length === 0 && headline.startsWith('The largest loss')) {
        tally.fall++;
        expect(headline).toContain('(no clear loss)');
      }
    }
  }
  expect(Math.min(tally.allClear, tally.fall)).toBeGreaterThan(2);
});

test.each([
  ['only the head moved', 2, 'The weights moved most in head of s1, by 2'],
  ['a result names no layer that moved', 0, undefined],
])('the figure of the weights agrees with the layers if %s', (_, distance, finding) => {
  const result = scored([[60, 60]], [[], []]);
  const byLayer = Object.entries({ 'layer 0': 0, head: distance }).map(([name, distance]) => ({ name, distance }));
  result.provenance.stages[1].distance = { total: 2, byLayer };
  expect(headlines(reportOf(result)).weights).toBe(finding);
});
