import { createHash } from 'node:crypto';
import { join } from 'node:path';
import { expect } from 'vitest';
import { openResponseFolder } from '../../src/store/responses-node';
import { modelKey, requestKey } from '../../src/store/responses';
import { requestsTo } from '../../src/tasks/record';
import { FIXTURES, ROOT } from './paths';
import { readJson } from './studies';

export const LESSONS = join(ROOT, 'public/lessons');

export const recorded = (lesson: string) => readJson(join(LESSONS, lesson, 'recording.json'));

/** Puts some stages' recorded responses in a cache, so that a run computes only the others. */
export async function storeRecorded(lesson: string, cache: string, isStored: (stage: number) => boolean) {
  const [{ study, provenance, tasks, responses }, store] = [recorded(lesson), await openResponseFolder(cache)];
  const requests = tasks.flatMap((task) => task.items.flatMap((_, item) => requestsTo(task, 0, item)));
  const keys = await Promise.all(requests.map(requestKey));
  for (const [stage, { fingerprint, devices }] of provenance.stages.entries()) {
    const entries = responses[stage].flat(2).map((response, at) => [keys[at], { response, device: devices[0] }]);
    if (isStored(stage)) await store.put(await modelKey(fingerprint, study.precision), new Map(entries));
  }
}

export const inPyTorch = (lesson: string) => readJson(join(FIXTURES, `lessons/${lesson}.json`));

/** `items` is by stage and task. Every answer is PyTorch's and the recording's, but where PyTorch saw a near tie. */
export function expectPicturesAnswers(items: { text?: string }[][][]) {
  const expected = inPyTorch('pictures');
  const hashes = items.map((row, stage) => {
    const texts = row.flat().flatMap(({ text }, item) => (expected[stage].nearTies.includes(item) ? [] : text!.trim()));
    return createHash('sha256').update(texts.join('\n')).digest('hex');
  });
  expect(hashes).toEqual(expected.map(({ sha256 }) => sha256));
}
