import { expect, test } from 'vitest';
import { cutOf, cutWithId } from '../../src/lessons/cuts';
import { repairableIn } from '../../src/report/repairable';
import { reportOf } from '../../src/report/report-of';
import { recorded } from '../support/lessons';

/** The verdicts stay as they are, so only the change to the stages decides. */
function offerFor(id: string) {
  const { lesson, cut } = cutWithId(id)!;
  const result = cutOf(recorded(lesson), cut);
  const report = reportOf(result);
  return (change = {}) => {
    const stages = report.study.stages.map((stage) => ({ ...stage, ...change }));
    return repairableIn(result, { ...report, study: { ...report.study, stages } });
  };
}

test('a repair is offered for the end of a sequence first, and for nothing that is built on a merge', () => {
  const names = offerFor('languages/methods')().map(({ name }) => name);
  expect(names[0]).toBe('plain: round 2');
  expect(names.join()).not.toMatch(/merged|branch 2|base/);
});

test('a repair needs text, weights, and a task that was taught', () => {
  const plain = offerFor('languages/plain');
  expect(plain()[0].isTaught).toBe(true);
  expect(plain({ learned: [] })[0].isTaught).toBe(false);
  expect(plain({ endpoint: 'http://localhost:8000' })).toEqual([]);
  expect(offerFor('pictures/all')()).toEqual([]);
});
