import 'fake-indexeddb/auto';
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { hubFolder } from '../../src/data/remote/hub';
import { hubReference } from '../../src/data/references';
import { sha256 } from '../../src/common/hash';
import { sum } from '../../src/common/numbers';
import { openWeightsDatabase } from '../../src/store/weights-database';
import { Lessons } from '../../src/worker/lessons';
import { modelPath } from '../support/models/checkpoints';
import { FIXTURES } from '../support/paths';
import { mockHub } from '../support/web';

test("a lesson's base model is sized without asking the Hub, and once kept it opens without the Hub", async () => {
  const [hub, downloads] = [await mockHub(join(FIXTURES, 'models')), openWeightsDatabase()];
  const folder = (reference) => hubFolder(hubReference(reference), { endpoint: hub.url, downloads });
  const lessons = new Lessons(undefined, downloads, (work) => work({ platform: { sources: { folder } } }));
  const contentOf = (name) => new Uint8Array(readFileSync(join(modelPath('tied-bf16'), name)));
  const stampOf = async (name) => ({ name, size: contentOf(name).length, sha256: await sha256(contentOf(name)) });
  const files = await Promise.all(readdirSync(modelPath('tied-bf16')).map(stampOf));
  const [used, total] = [[{ reference: 'tiny/tied-bf16', files }], sum(files.map(({ size }) => size))];

  expect([await lessons.bytesToDownload(used), hub.requests]).toEqual([total, []]);
  let received = 0;
  await lessons.download(used, (count) => (received += count));
  expect([received, await lessons.bytesToDownload(used)]).toEqual([total, 0]);

  hub.close();
  const kept = await folder('tiny/tied-bf16');
  for (const stamp of files)
    expect(await sha256(await (await kept.file(stamp.name)).read(0, stamp.size))).toBe(stamp.sha256);

  await downloads.remove((await downloads.chunks()).map(({ id }) => id));
  expect(await lessons.bytesToDownload(used)).toBe(total);
});
