/** Finds the peer's best batch size for each workload, on its first rows. workloads.ts holds the sizes in use. */
import { inPeer } from './contenders';
import { printRows, threeDigits } from './figures';
import { cutTask, referenceStudy, WORKLOADS } from './workloads';

/** By task. The rows are enough to fill the largest batch. */
const TRIALS = {
  'arc-de': { rows: 2, sizes: [1, 2, 4, 8] },
  'arc-easy-en': { rows: 32, sizes: [2, 4, 8, 16, 32] },
  'news-en': { rows: 3, sizes: [1, 2, 4] },
  'gsm8k-en': { rows: 8, sizes: [2, 4, 8] },
  questions: { rows: 6, sizes: [1, 3, 6] },
};

export async function batchesBench(python: string, studies: string[], mostRows = Infinity) {
  const table = [];
  for (const { name, study: studyName, tasks, batch } of WORKLOADS.filter(
    ({ study, tasks }) => tasks && studies.includes(study),
  )) {
    const { study } = referenceStudy(studyName, { stages: 1 });
    const task = study.tasks.find(({ name }) => name === tasks[0]);
    const { rows, sizes } = TRIALS[task.name];
    const trials = sizes.map((size) => ({ ...cutTask(task, Math.min(rows, mostRows)), name: `batch-${size}` }));
    const warmUp = cutTask(task, 1);
    const { seconds } = await inPeer(python, { ...study, tasks: [warmUp, ...trials] }, [1, ...sizes]);
    const times = seconds[0].slice(1);
    const tried = sizes.map((size, trial) => `${size}: ${threeDigits(times[trial])}`).join(', ');
    table.push([name, Math.min(rows, mostRows), tried, sizes[times.indexOf(Math.min(...times))], batch]);
  }
  printRows(['work', 'rows', 'seconds by batch size', 'best', 'in use'], table);
}
