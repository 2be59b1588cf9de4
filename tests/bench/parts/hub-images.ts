/** What a sample of the Hub's image sets costs, and what drawing it in runs does to its intervals. */
import { rmSync } from 'node:fs';
import { downloadFolders } from '../../../src/store/downloads-node';
import { fetchSample, IMAGE_SETS, writeImageSets } from '../../support/image-sets';
import { scratch } from '../../support/paths';
import { ORDERS, runRates } from '../../support/results/runs-simulation';
import { sourcesAt } from '../../support/tasks';
import { mockHub } from '../../support/web';
import { printRows } from '../figures';

const SIMULATED_STUDIES = 2000;

export async function hubImagesBench(python: string) {
  const datasets = writeImageSets(python, 1);
  const hub = await mockHub(scratch(), datasets);
  const columns = ['rows', 'runs'].flatMap((sampling) => [25, 100].map((limit) => ({ sampling, limit })));
  const rows = IMAGE_SETS.map((benchmark) => [benchmark]);
  for (const column of columns) {
    const cache = scratch();
    const sources = sourcesAt(hub.url, downloadFolders(cache, cache));
    for (const row of rows) {
      const { bytes, requests } = await fetchSample(hub, sources, { benchmark: row[0], ...column });
      row.push(`${Math.round(bytes / 1e6)} MB, ${requests} requests`);
    }
    rmSync(cache, { recursive: true });
  }
  printRows(['benchmark', ...columns.map(({ sampling, limit }) => `${limit} in ${sampling}`)], rows);
  hub.close();
  rmSync(datasets, { recursive: true });
}

export function runsSimulation() {
  const sizes = [4, 5, 40].flatMap((groups) => [25, 100].map((items) => ({ groups, items })));
  const designs = Object.keys(ORDERS).flatMap((order) =>
    sizes.flatMap((size) =>
      (['rows', 'runs', 'runs as rows'] as const).map((sampling) => ({ order, ...size, sampling })),
    ),
  );
  const measures = ['score covered', 'change covered', 'false alarms', 'a drop of 30 found', 'width of the interval'];
  printRows(
    ['order', 'row groups', 'items', 'sampling', ...measures],
    designs.map((design) => [
      ...Object.values(design).map(String),
      ...Object.values(runRates(design, SIMULATED_STUDIES)).map((rate) => rate.toFixed(1)),
    ]),
  );
}
