import { execFileSync } from 'node:child_process';
import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { range, sum } from '../../src/common/numbers';
import { sampleRows, sampleRuns } from '../../src/data/sample';
import { openParquet } from '../../src/data/tables/parquet';
import { methodsOf } from '../../src/report/exports/methods';
import { reportOf } from '../../src/report/report-of';
import { fetchSample, IMAGE_SETS, writeImageSets } from '../support/image-sets';
import { describeWith } from '../support/needs';
import { PYTHON } from '../support/parquet';
import { IS_WHOLE, scratch } from '../support/paths';
import { scoredResult } from '../support/results/results';
import { runRates } from '../support/results/runs-simulation';
import { sourcesAt } from '../support/tasks';
import { mockHub } from '../support/web';

test('runs start at the first rows of their groups, and a larger sample starts with every smaller one', () => {
  const sizes = fc.array(fc.integer({ min: 1, max: 30 }), { minLength: 1, maxLength: 40 });
  const property = fc.property(sizes, fc.nat(400), fc.nat(400), fc.nat(), (own, limit, more, seed) => {
    const drawn = sampleRuns(own, limit + more, seed);
    expect(drawn).toHaveLength(Math.min(limit + more, sum(own)));
    expect(drawn.slice(0, limit)).toEqual(sampleRuns(own, limit, seed));
    const taken = own.map(() => 0);
    expect(drawn.every(({ group, row }) => row === taken[group]++ && row < own[group])).toBe(true);
  });
  fc.assert(property, { seed: 1 });
});

test('on sorted rows the intervals of runs hold, where those of single rows would not', () => {
  const design = { order: 'sorted by kind of question', groups: 40, items: 100 };
  const honest = runRates({ ...design, sampling: 'runs' }, 300);
  expect(Math.min(honest.scores, honest.changes)).toBeGreaterThan(92);
  expect(honest.falseAlarms).toBeLessThan(8);
  expect(runRates({ ...design, sampling: 'runs as rows' }, 300).scores).toBeLessThan(92);
});

test('a loss within one run is no verdict, and the methods say how the sample was drawn', () => {
  const scores = [range(100).fill(100), range(100).map((item) => (item < 20 ? 0 : 100))];
  const [single, inRuns] = [0, 1].map(() => scoredResult([scores], [[0], []]));
  inRuns.tasks[0].items.forEach((item, position) => (item.run = Math.floor(position / 20)));
  expect([single, inRuns].map((result) => reportOf(result).evidence.findings[0].verdict)).toEqual([
    'forgotten',
    'open',
  ]);
  expect(methodsOf(inRuns, reportOf(inRuns))).toMatch(/drawn in 5 runs.*take the runs as clusters/);
  expect(methodsOf(single, reportOf(single))).not.toMatch(/\bruns\b/);
});

/** Images that repeat, are missing, are empty, end in zeros or pack well, as the rows of one group and as hex. */
const ODD_IMAGES = `
import json, random, sys, pyarrow as pa, pyarrow.parquet as pq
random.seed(1)
kinds = [lambda: random.randbytes(9000), lambda: random.randbytes(500) + bytes(4000), lambda: b'ab' * 9000, bytes, lambda: None]
images = [random.choice(kinds)() for _ in range(60)]
pq.write_table(pa.table({'image': [{'bytes': own, 'path': 'a'} for own in images]}), sys.argv[1])
print(json.dumps([own and own.hex() or '' for own in images]))`;

describeWith(['pyarrow'], 'image sets on the Hub', () => {
  let [hub, datasets] = [undefined, ''];
  beforeAll(async () => void (hub = await mockHub(scratch(), (datasets = writeImageSets(PYTHON, 0.01)))));
  afterAll(() => hub.close());

  // These four have one of each layout.
  test.each(IS_WHOLE ? IMAGE_SETS : ['textcaps', 'vqav2', 'ocrvqa', 'gqa'])(
    '%s: runs cost a part of what rows do, and a higher limit adds to them',
    async (benchmark) => {
      const [sources, task] = [sourcesAt(hub.url), { benchmark, sampling: 'runs' }];
      const small = await fetchSample(hub, sources, { ...task, limit: 25 });
      const large = await fetchSample(hub, sources, { ...task, limit: 100 });
      const rows = await fetchSample(hub, sourcesAt(hub.url), { benchmark, limit: 25 });

      expect(large.items).toHaveLength(100);
      expect(large.order.slice(0, 25).map((item) => large.keys[item])).toEqual(
        small.order.map((item) => small.keys[item]),
      );
      for (const [item, { image }] of large.items.entries())
        expect(image.replace(/^(VizWiz.*)\.jpg/, '$1')).toBe(large.images[item].toString('latin1').split('\n')[0]);
      expect(small.bytes + large.bytes).toBeLessThan(0.55 * rows.bytes);
      expect(small.requests + large.requests).toBeLessThan(36);
      expect(small.announced).toBeLessThan(0.2 * rows.announced);
      expect(new Set(large.items.map(({ run }) => run)).size).toBe({ gqa: 4, ocrvqa: 10 }[benchmark] ?? 5);
      expect(rows.items.some(({ run }) => run !== undefined)).toBe(false);
    },
  );

  test("OCR-VQA's questions keep their positions, though only the sample's row groups are read", async () => {
    const ids = range(20_000).flatMap((book) => range(4 + (book % 3)).map((question) => `b${book}-${question}`));
    const { items, provenance, requests } = await fetchSample(hub, sourcesAt(hub.url), {
      benchmark: 'ocrvqa',
      limit: 5,
    });
    expect(items.map(({ id }) => id)).toEqual(sampleRows(ids.length, 5, 0).map((position) => ids[position]));
    expect([provenance.data.rows, requests < 20]).toEqual([ids.length, true]);
  });

  test('every image read from the opening of a page is the one that pyarrow wrote', async () => {
    mkdirSync(join(datasets, 'tiny/odd'), { recursive: true });
    const written = execFileSync(PYTHON, ['-c', ODD_IMAGES, join(datasets, 'tiny/odd/test.parquet')]);
    const folder = await sourcesAt(hub.url).folder('hf://datasets/tiny/odd');
    const { images } = await openParquet(await folder.file('test.parquet'));
    expect(await images.missingBytes([0], true)).toBeLessThan((await images.missingBytes([0])) / 10);
    for (const [row, expected] of JSON.parse(String(written)).entries())
      expect(Buffer.from((await images.read(row, true)) ?? []).toString('hex')).toBe(expected);
  });
});
