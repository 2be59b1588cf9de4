/** Finds the peer's best batch size for each task, on its first rows. workloads.ts holds the sizes in use. */
import { inPeer } from '../contenders';
import { printRows, threeDigits } from '../figures';
import { BATCHES, cutTask, referenceStudy } from '../workloads';

/** By task. The rows are enough to fill the largest batch. */
const TRIALS = {
  'arc-de': { rows: 2, sizes: [1, 2, 4, 8] },
  'arc-easy-en': { rows: 32, sizes: [2, 4, 8, 16, 32] },
  'news-en': { rows: 3, sizes: [1, 2, 4] },
  'news-de': { rows: 2, sizes: [1, 2] },
  'gsm8k-en': { rows: 8, sizes: [2, 4, 8] },
  questions: { rows: 6, sizes: [1, 3, 6] },
  captions: { rows: 8, sizes: [1, 4, 8] },
};

export async function batchesBench(python: string, studies: string[], mostRows = Infinity) {
  const table = [];
  const cells = studies.flatMap((name) => {
    const { study } = referenceStudy(name, { stages: 1 });
    return study.tasks.map((task) => ({ study, task }));
  });
  for (const { study, task } of cells) {
    const { rows, sizes } = TRIALS[task.name];
    const trials = sizes.map((size) => ({ ...cutTask(task, Math.min(rows, mostRows)), name: `batch-${size}` }));
    const warmUp = cutTask(task, 1);
    const { seconds } = await inPeer(python, { ...study, tasks: [warmUp, ...trials] }, [1, ...sizes]);
    const times = seconds[0].slice(1);
    const tried = sizes.map((size, trial) => `${size}: ${threeDigits(times[trial])}`).join(', ');
    table.push([
      task.name,
      Math.min(rows, mostRows),
      tried,
      sizes[times.indexOf(Math.min(...times))],
      BATCHES[task.name],
    ]);
  }
  printRows(['task', 'rows', 'seconds by batch size', 'best', 'in use'], table);
}
