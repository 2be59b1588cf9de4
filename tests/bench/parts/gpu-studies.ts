/** The reference studies in the page, on a hardware adapter. */
import { range } from '../../../src/common/numbers';
import { GPU_FLAGS } from '../../support/browser/chromium';
import { inChromium } from '../contenders';
import { printRows, verdict, withSpread } from '../figures';
import { snapshotOf } from '../snapshot';
import { parityOf } from '../speed-tables';
import { referenceStudy, secondsOf, WORKLOADS } from '../workloads';

export async function gpuStudiesBench(studies: string[], precisions: string[], rounds: number) {
  if (GPU_FLAGS.length === 0)
    return console.log('Left out: this needs a GPU, and GPU_FLAGS. See docs/architecture.md.');
  for (const name of studies) {
    const { study, expected } = referenceStudy(name, { stages: 1 });
    await snapshotOf(study.stages[0].model);
    const workloads = WORKLOADS.filter((workload) => workload.study === name && workload.tasks);
    const rows = [];
    for (const precision of precisions) {
      const runs = [];
      for (const _ of range(rounds)) runs.push(await inChromium({ ...study, precision }, { device: 'webgpu' }));
      const { found, isMet } = parityOf(runs[0].items, expected);
      rows.push([
        `${runs[0].device}, ${precision}`,
        withSpread(runs.map(({ loading }) => loading[0])),
        ...workloads.map((workload) => withSpread(runs.map((run) => secondsOf(workload, run)))),
        withSpread(runs.map(({ total }) => total)),
        precision === 'f32' ? `${found}: ${verdict(isMet)}` : found,
      ]);
    }
    const works = workloads.map((workload) => workload.name);
    printRows([`${name}, seconds`, 'loading', ...works, 'from Run to the result', 'against the reference'], rows);
    console.log();
  }
}
