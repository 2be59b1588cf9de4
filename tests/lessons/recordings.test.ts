import { createHash } from 'node:crypto';
import { readdirSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { BENCHMARK_NAMES } from '../../src/benchmarks/benchmarks';
import { lessonPath } from '../../src/data/references';
import { agreementOf } from '../../src/lessons/agreement';
import { cutOf, CUTS, lastOf } from '../../src/lessons/cuts';
import { lessonStudy } from '../../src/lessons/lessons';
import { LESSON_NAMES } from '../../src/lessons/names';
import { walkOf } from '../../src/lessons/prepare-node';
import { isBelowZeroShot } from '../../src/metrics/continual';
import { matrixOf } from '../../src/report/report';
import { tradeOffPaths } from '../../src/report/figures/trade-off';
import { ENGINE_SEMANTICS } from '../../src/requests/engine';
import { reportOf } from '../../src/report/report-of';
import { checkResult } from '../../src/result/result';
import { itemScores } from '../../src/result/scores';
import { checkStudy } from '../../src/study/parse';
import { expectPicturesAnswers, inPyTorch, LESSONS, recorded } from '../support/lessons';
import { lessonFiles } from '../support/tasks';

const asJson = (value: unknown) => JSON.parse(JSON.stringify(value));

describe.each(LESSON_NAMES)('the recording of %s', (lesson) => {
  const recording = recorded(lesson);
  const walk = walkOf(lesson, recording, 7e6);

  test('is of the study, the files and the engine that ship', async () => {
    expect(recording.study).toEqual(await lessonStudy(lesson, lessonFiles));
    const { versions, stages, tasks } = recording.provenance;
    expect(versions.engineSemantics).toBe(ENGINE_SEMANTICS);
    const stamps = [
      ...stages
        .flatMap(({ sources }) => sources)
        .flatMap(({ reference, files }) => files.map((file) => ({ ...file, name: `${reference}/${file.name}` }))),
      ...tasks.map(({ data }) => data),
    ].filter(({ name }) => lessonPath(name));
    expect(stamps.length).toBeGreaterThan(stages.length);
    for (const { name, sha256 } of stamps) {
      const bytes = readFileSync(join(LESSONS, lessonPath(name)!));
      expect(createHash('sha256').update(bytes).digest('hex'), name).toBe(sha256);
    }
  });

  test('each cut is a whole result and a study that can run, with the same scores, A_t and F_t', () => {
    const whole = walk.cuts.all.view.report;
    for (const [name, cut] of Object.entries(CUTS[lesson])) {
      const { study } = checkResult(cutOf(recording, cut), name);
      checkStudy(asJson(study), name, BENCHMARK_NAMES);
      const recipe = ({ adapters, merge }) => JSON.stringify([adapters, merge]);
      const stages = study.stages.map((own) => whole.study.stages.map(recipe).indexOf(recipe(own)));
      const tasks = study.tasks.map((own) => whole.study.tasks.findIndex((task) => task.name === own.name));
      expect(walk.cuts[name].view.report).toMatchObject({
        scores: stages.map((stage) => tasks.map((task) => whole.scores[stage][task])),
        average: stages.map((stage) => whole.average[stage]),
        forgetting: stages.map((stage) => whole.forgetting[stage]),
      });
    }
  });

  test('its walk loses nothing as JSON, has no blank, and offers studies that pass the checks', () => {
    expect(asJson(walk)).toEqual(walk);
    expect(JSON.stringify(walk.steps)).not.toMatch(/undefined|NaN|\bnull\b/);
    const studies = walk.steps.flatMap(({ exhibits }) => exhibits.flatMap(({ studies = [] }) => studies));
    expect(studies.length).toBeGreaterThan(3);
    for (const { title, study } of studies) checkStudy(asJson(study), title, BENCHMARK_NAMES);
  });
});

test('the lessons take under 40 MB', () => {
  const sizes = readdirSync(LESSONS, { recursive: true }).map((path) => statSync(join(LESSONS, path)));
  expect(sizes.reduce((total, entry) => total + (entry.isFile() ? entry.size : 0), 0)).toBeLessThan(40e6);
});

describe('pictures', () => {
  const recording = recorded('pictures');
  const report = reportOf(recording);

  test("every answer is PyTorch's, and few are near ties", () => {
    expectPicturesAnswers(itemScores(recording));
    expect(inPyTorch('pictures').flatMap(({ nearTies }) => nearTies).length).toBeLessThan(100);
  });

  test('its scores are graded, and sequential tuning forgets well beyond noise and to below zero-shot', () => {
    const { stages, tasks } = report.study;
    const asked = [...tasks.keys()].filter((task) => tasks[task].benchmark !== 'caption');
    const cells = report.scores.flatMap((row) => asked.map((task) => row[task]));
    expect(cells.filter((score) => score > 5 && score < 95).length).toBeGreaterThan(cells.length / 2);
    const last = lastOf(stages, 'sequential');
    expect(report.forgetting[last]).toBeGreaterThan(Math.max(15, 3 * report.evidence.floors[last]));
    expect(asked.some((task) => isBelowZeroShot(matrixOf(report), last, task))).toBe(true);
  });

  test('a run agrees with it through a few changed answers, and not through many or through missing ones', () => {
    const withWrong = (stages: number, items: number, response = [{ kind: 'generation', text: '?' }]) => {
      const run = structuredClone(recording);
      const scores = itemScores(recording);
      for (const [stage, row] of run.responses.slice(0, stages).entries()) {
        const right = [...row[2].keys()].filter((item) => scores[stage][2][item].score === 100);
        for (const item of right.slice(0, items)) row[2][item] = response;
      }
      return agreementOf(recording, run);
    };
    expect(withWrong(0, 0)).toMatchObject({ isSame: true, differing: 0, text: expect.stringMatching(/all 14,880/) });
    expect(withWrong(1, 2)).toMatchObject({ isSame: true, text: expect.stringMatching(/near ties aside: 2 of/) });
    expect(withWrong(31, 3)).toMatchObject({ isSame: false, text: expect.stringMatching(/did not come out the same/) });
    expect(withWrong(31, 3, null).isSame).toBe(false);
  });
});

describe('languages', () => {
  const recording = recorded('languages');

  test("English perplexity at every stage is PyTorch's", () => {
    const expected = inPyTorch('languages');
    const ratios = reportOf(recording).scores.map(([english], stage) => english / expected[stage]);
    expect(ratios).toEqual(expected.map(() => expect.closeTo(1, 4)));
  });

  test('its three methods are three paths, and the branches are none', () => {
    const paths = tradeOffPaths(reportOf(cutOf(recording, CUTS.languages.methods)));
    expect(paths.map(({ points }) => points.at(-1).name)).toEqual([
      'plain: round 2',
      'replay: round 2',
      'merged: round 2',
    ]);
  });

  test.each([
    [1e-5, true],
    [1e-2, false],
  ])('a run whose every token is %f nats off agrees: %s', (shift, isSame) => {
    const run = structuredClone(recording);
    for (const text of run.responses.flat(3).flatMap(({ texts }) => texts))
      text.logProbs = text.logProbs.map((logProb) => logProb - shift);
    expect(agreementOf(recording, run).isSame).toBe(isSame);
  });
});
