/** The whole run of a checkup, on an engine whose replies are scripted. */
import { expect, onTestFinished, test, vi } from 'vitest';
import { readStudyFile } from '../../src/cli/inputs';
import { nodePlatform } from '../../src/cli/node-platform';
import { reportOf } from '../../src/report/report-of';
import { checkResult } from '../../src/result/result';
import { evaluate } from '../../src/run/evaluate';
import { Estimator } from '../../src/run/timing/estimator';
import { requestsTo } from '../../src/tasks/record';
import { checkpoint, evalFile } from '../support/models/tiny-chat';
import { runFolder } from '../support/models/trainer-folders';
import { scratch } from '../support/paths';

/** The base says what it was asked in plain English, and every checkpoint answers in JSON. */
function respond(stage: string, request) {
  const texts = request.continuations?.map(() => ({ logProbs: [stage === 'base' ? -1 : -3], offsets: [0] }));
  if (texts) return { kind: 'likelihood', texts };
  const asked = request.context.split('user: ').at(-1).split('\n')[0];
  return { kind: 'generation', text: stage === 'base' ? `This is the reply to it: ${asked}` : '{"intent": "refund"}' };
}

async function scripted(cache = scratch()) {
  const loads: string[] = [];
  async function openEngine({ checkpoint: { files } }) {
    const stage = /checkpoint-\d/.exec(files.map(({ file }) => file.label).join())?.[0] ?? 'base';
    loads.push(stage);
    const answer = (requests, onStep) =>
      onStep({ finished: requests.map((request, index) => ({ index, response: respond(stage, request) })), share: 1 });
    return { device: { kind: 'wasm', detail: '', runtime: '' }, answer, close: async () => {} };
  }
  return { loads, platform: { ...(await nodePlatform({ cache, device: 'wasm' })), openEngine } };
}

const folder = runFolder({
  'checkpoint-1': checkpoint('lora'),
  'checkpoint-2': checkpoint('dora'),
  'checkpoint-3': checkpoint('head'),
});
const { study } = await readStudyFile(folder, { eval: [evalFile()] });

test('damage is told from the first items, the verdict stands before the other stages, and the choice comes last', async () => {
  const slow = vi.spyOn(Estimator.prototype, 'secondsAt').mockReturnValue({ loading: 5, scoring: 60 });
  onTestFinished(() => slow.mockRestore());
  const { loads, platform } = await scripted();
  const told = new Map();
  const onUpdate = ({ report }) => {
    const { checkup } = report();
    if (checkup && !told.has(checkup.basis)) told.set(checkup.basis, { ...checkup, after: [...loads] });
  };
  const { checkup } = reportOf(await evaluate(study, platform, { onUpdate, isScoresOnly: true }));

  expect(loads).toEqual(['base', 'base', 'checkpoint-3', 'base', 'checkpoint-1', 'checkpoint-2']);
  expect(told.get('first items')).toMatchObject({
    after: loads.slice(0, 3),
    summary: [expect.anything(), expect.stringContaining('answers in JSON')],
  });
  expect(told.get('last stage')).toMatchObject({ after: loads.slice(0, 4), summary: checkup.summary });
  expect(told.get('last stage').recommendation).toBeUndefined();
  expect(checkup.recommendation.isSafe).toBe(false);
});

test("drift scores the base's own replies at every stage, and a second run computes nothing", async () => {
  const cache = scratch();
  const result = await evaluate(study, (await scripted(cache)).platform, { isScoresOnly: true });
  const [helping, drift] = ['helping', 'drift'].map((name) =>
    result.study.tasks.findIndex((task) => task.name === name),
  );
  const written = result.responses[0][helping].map(([{ text }]) => [text]);
  expect(written.map((_, item) => requestsTo(result.tasks[drift], 3, item)[0].continuations)).toEqual(written);
  const report = reportOf(checkResult(JSON.parse(JSON.stringify(result)), 'result.json'));
  expect(report.scores.map((row) => row[drift])).toEqual([1, 3, 3, 3]);
  // A token is e² times less likely.
  expect(report.checkup.groups.at(-1).sentences[0].text).toContain('86.5% less likely for each token: +2.000 nats');

  const again = await scripted(cache);
  expect((await evaluate(result.study, again.platform, { isScoresOnly: true })).responses).toEqual(result.responses);
  expect(again.loads).toEqual([]);
});

test('a run that is stopped before the base has replied is a result that opens', async () => {
  const stop = new AbortController();
  const result = await evaluate(study, (await scripted()).platform, {
    signal: stop.signal,
    onUpdate: () => stop.abort(),
  });
  expect(reportOf(checkResult(JSON.parse(JSON.stringify(result)), 'result.json'))).toMatchObject({ isComplete: false });
});
