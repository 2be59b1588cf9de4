/** What training cost is told from what an export cost. */
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { outlinedResult, outlineOf } from '../../src/report/exports/outline';
import { leadOf } from '../../src/report/lead';
import { reportOf } from '../../src/report/report-of';
import { checkLimits } from '../../src/report/verdicts/limits';
import { verdictsOf } from '../../src/report/verdicts/verdicts';
import { checkupResult, replies } from '../support/results/checkups';

const Q4 = 'GGUF Q4_K_M';
const NAMES = { [Q4]: 'exported', 'GGUF F16': 'half', 'GGUF Q8_0': 'eight' };

/** `rights` are the right answers of 40, by stage. A checkup's task is an ability, and it has an eval file too. */
function reportWith(rights: number[], roundings: (string | undefined)[], isCheckup = false) {
  const learning = isCheckup && { eval: rights.map((_, stage) => replies(stage > 0 ? 40 : 0)) };
  const result = checkupResult({ ...learning, facts: rights.map((right) => replies(right)) });
  result.study.stages.forEach(
    (stage, at) => (stage.name = NAMES[roundings[at]] ?? ['base', 'tuned', 'later', 'last'][at]),
  );
  result.provenance.stages.forEach((stage, at) => Object.assign(stage, { isImported: false, rounding: roundings[at] }));
  if (!isCheckup) result.study.tasks[0].benchmark = 'question_answer';
  return reportOf(result);
}

const EXPORTED = [undefined, undefined, Q4];
const leadText = (...given: Parameters<typeof reportWith>) => leadOf(reportWith(...given)).join(' ');

describe('base, tuned, exported', () => {
  test('a loss of the export is not called forgetting', () => {
    const report = reportWith([40, 40, 20], EXPORTED);
    expect(leadOf(report)[0]).toBe('Nothing was clearly forgotten.');
    expect(leadOf(report).at(-1)).toBe(
      'The export to Q4_K_M has a cost of its own: "exported" is clearly worse than "tuned" at "facts", where its score fell from 100.0 at "tuned" to 50.0.',
    );
    expect(verdictsOf(report).filter(({ kind }) => kind === 'loss' || kind === 'fault')).toMatchObject([
      { title: 'Exported to Q4_K_M' },
    ]);
    expect(JSON.stringify(verdictsOf(report))).toContain('Both ran at q8');
    expect([report.warnings, report.forgetting]).toEqual([[], [null, 0, null]]);
  });

  test('a loss of the training is not put down to the export', () => {
    expect(leadText([40, 20, 20], EXPORTED)).toBe(
      'The model forgot some of what it knew. It got clearly worse at "facts", where its score fell from 100.0 to 50.0 at "tuned". ' +
        'The export to Q4_K_M was checked too: "exported" shows no clear loss against "tuned".',
    );
  });

  test('a limit holds for what ships, also where neither step passes it alone', () => {
    const exitCode = (rights) => checkLimits(reportWith(rights, EXPORTED), { maxForgetting: 40 }).exitCode;
    expect([exitCode([40, 39, 38]), exitCode([40, 28, 16])]).toEqual([0, 1]);
  });

  test('a link keeps the export apart', () => {
    const outline = outlineOf(reportWith([40, 40, 20], EXPORTED));
    outline.tasks[0].totals = [100, 100, 50];
    const report = reportOf(outlinedResult(outline, 'link', ''));
    expect(report.stages[2].exportOf).toBe(1);
    expect(leadOf(report).join(' ')).toMatch(
      /^No score ends worse.* in training.*"exported" scores worse than "tuned"/,
    );
  });

  test('no export changes what is said of the training', () => {
    const right = fc.integer({ min: 12, max: 40 });
    const property = fc.property(fc.tuple(right, right), right, fc.boolean(), (trained, exported, isCheckup) => {
      const [without, withExport] = [trained, [...trained, exported]].map((rights) =>
        reportWith(rights, EXPORTED, isCheckup),
      );
      expect([withExport.evidence.findings, withExport.checkup]).toEqual([without.evidence.findings, without.checkup]);
    });
    fc.assert(property, { seed: 1, numRuns: 25 });
  });
});

test('a checkup is about the last checkpoint, and says what its export lost', () => {
  const report = reportWith([40, 40, 10], EXPORTED, true);
  expect(report.checkup).toMatchObject({ isBroken: false, recommendation: { stage: 'tuned' } });
  expect(leadOf(report)[0]).toMatch(/^"tuned" learned the task/);
  expect(leadOf(report).at(-1)).toContain('"exported" is clearly worse than "tuned" at "facts"');
});

test.each([true, false])('with no checkpoint between, the two costs are not told apart (checkup: %s)', (isCheckup) => {
  const text = leadText([40, 10], [undefined, Q4], isCheckup);
  expect(text).toMatch(/clearly worse.*what the export to Q4_K_M cost and what any training since "base" did/);
  expect(text).not.toContain('forgot');
});

test('files of one type are steps of a training, and files of two types are not compared', () => {
  const report = reportWith([40, 10], [Q4, Q4]);
  expect(report.evidence.findings).toMatchObject([{ verdict: 'forgotten' }]);
  expect(leadText([40, 10], [undefined, 'GGUF F16'])).toContain('The model forgot');
  expect(reportWith([40, 10], ['GGUF Q8_0', Q4]).warnings.join()).toContain('quantized differently');
});

test('training goes on past an export, and several exports share a source', () => {
  const { stages, evidence } = reportWith([40, 40, 10, 10], [undefined, undefined, 'GGUF F16', Q4]);
  expect([stages.map(({ exportOf }) => exportOf), evidence.findings.map(({ to }) => to)]).toEqual([
    [undefined, undefined, 1, 1],
    [1],
  ]);
  expect(reportWith([40, 40, 10, 40], [undefined, undefined, Q4, undefined]).evidence.findings).toMatchObject([
    { from: 0, to: 3 },
  ]);
});

describe('a file that cannot be read', () => {
  function withBroken(roundings: (string | undefined)[], broken: number, model = './broken.gguf') {
    const rights = roundings.map((rounding) => replies(rounding ? 20 : 40));
    const result = checkupResult({ facts: rights });
    result.provenance.stages.forEach((stage, at) =>
      Object.assign(stage, { isImported: false, rounding: roundings[at] }),
    );
    result.study.tasks[0].benchmark = 'question_answer';
    result.study.stages[broken].model = model;
    result.provenance.stages[broken].fault = 'It is cut off.';
    return reportOf(result);
  }
  const sources = ({ stages }) => stages.map(({ exportOf }) => exportOf);
  const ROUNDINGS = [undefined, undefined, undefined, Q4];

  test.each(['./broken.gguf', 'owner/name/broken.gguf@v1'])('%s hides the cost of no later export', (model) => {
    const report = withBroken(ROUNDINGS, 2, model);
    expect(sources(report)).toEqual([undefined, undefined, 1, 1]);
    expect(leadOf(report).join(' ')).toContain('The export to Q4_K_M has a cost of its own');
    const outline = outlineOf(report);
    outline.tasks[0].totals = [100, 100, null, 50];
    expect(sources(reportOf(outlinedResult(outline, 'link', '')))).toEqual(sources(report));
  });

  test('an export of a broken checkpoint is not blamed for the training since the one before', () => {
    expect(sources(withBroken(ROUNDINGS, 2, './checkpoint-10')).at(-1)).toBe(2);
  });
});
