/** What ten times the items, and ten times the stages, cost in time and memory. */
import { symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { range, sum } from '../../../src/common/numbers';
import { scratch } from '../../support/paths';
import { readJson, write } from '../../support/studies';
import { placesAmong } from '../contenders';
import { printRows, threeDigits } from '../figures';
import { snapshotOf } from '../snapshot';
import { cutTask, referenceStudy } from '../workloads';

const SIZES = [
  { items: 10, stages: 1 },
  { items: 100, stages: 1 },
  { items: 10, stages: 10 },
];

const MEASURES = {
  'scoring, seconds': ({ seconds }) => sum(seconds.flat()),
  'whole process, seconds': ({ whole }) => whole,
  'peak memory, MB': ({ peakBytes }) => peakBytes / 1e6,
};

/** The checkpoints take turns, so that no stage reuses the weights before it. Their configs differ, so that each is run. */
function copiesOf(snapshots, count: number) {
  return range(count).map((stage) => {
    const { folder, files } = snapshots[stage % snapshots.length];
    const model = scratch();
    for (const name of files) if (name !== 'config.json') symlinkSync(join(folder, name), join(model, name));
    write('config.json', { ...readJson(join(folder, 'config.json')), stage }, model);
    return { name: `stage-${stage}`, model };
  });
}

export async function scalingBench(contenders: string[]) {
  const { study } = referenceStudy('first');
  const snapshots = [];
  for (const { model } of study.stages) snapshots.push(await snapshotOf(model));
  const rows = [];
  for (const [, runStudy] of placesAmong(contenders)) {
    let smallest;
    for (const { items, stages } of SIZES) {
      const run = await runStudy({
        precision: 'q8',
        stages: copiesOf(snapshots, stages),
        tasks: [cutTask(study.tasks[0], items)],
      });
      smallest ??= run;
      const cells = Object.values(MEASURES).map(
        (measure) =>
          threeDigits(measure(run)) + (run === smallest ? '' : ` (${threeDigits(measure(run) / measure(smallest))}×)`),
      );
      rows.push([run.browser ?? 'command line', items, stages, ...cells]);
    }
  }
  console.log(
    'SmolLM2-135M and its instruct model in turn, at q8 on ARC-Easy, one run each. The target is at most ten times the time, and no more engine memory.',
  );
  console.log('The memory is that of the whole process or tab.\n');
  printRows(['where', 'items', 'stages', ...Object.keys(MEASURES)], rows);
}
