/** Sorts the harness's files into runs, each of one model, and gives these their names and their order. */
import type { FileStamp } from '../../data/files';
import { baseName, folderOf } from '../../data/references';
import { stageAndTask } from '../../run/outputs/file-names';
import { folded } from '../../spelling';
import { distinctParts, inStepOrder, stageNames, stemOf } from '../../study/naming';
import type { HarnessResults, Total } from './harness-results';
import type { Samples } from './harness-samples';

export type Log = { stamp: FileStamp } & ({ results: HarnessResults } | { samples: Samples });

export interface HarnessRun {
  name: string;
  files: FileStamp[];
  results?: HarnessResults;
  totals: Map<string, Total>;
  samples: Map<string, Samples>;
}

/** The harness puts its time last, and lmms-eval first. */
export const TIME = /_(\d{4}-\d\d-\d\dT[\d.-]+\d)$|^(\d{8}_\d{6})_/i;

const timeOf = ({ stamp }: Log): string => TIME.exec(stemOf(stamp.name))?.[0].toUpperCase() ?? '';
const firstItem = (log: Log): string =>
  'samples' in log ? JSON.stringify([...log.samples.items.values()][0]!.item.question?.slice(-80)) : '';

/** The task, and what else in the name tells one run from another. */
function partsOf(log: Log, all: readonly Log[]): { task: string; prefix: string } {
  const bare = ({ stamp }: Log): string =>
    stemOf(stamp.name)
      .replace(TIME, '')
      .replace(/^samples_|_write_out_info$/gi, '');
  const [, model, task] = /^(.*=.*?__[^_]+)_(.+)$/.exec(bare(log)) ?? [];
  if (model && task) return { task, prefix: model };
  const named = timeOf(log) ? undefined : stageAndTask(log.stamp.name);
  if (named) return { task: named.task, prefix: named.stage };
  // Logs of the same items are of one task, whose name is what their names end with.
  const words = bare(log).split('_');
  const twins = timeOf(log) ? [] : all.filter((other) => firstItem(other) === firstItem(log)).map(bare);
  const start = words.findIndex((_, index) =>
    twins.every((twin) => folded(`_${twin}`).endsWith(folded(`_${words.slice(index).join('_')}`))),
  );
  return start < 0
    ? { task: 'task', prefix: bare(log) }
    : { task: words.slice(start).join('_'), prefix: words.slice(0, start).join('_') };
}

/** A task has one name in all logs, whatever its letter case: the first that a results file gives it. */
function taskSpeller(logs: readonly Log[]): (task: string) => string {
  const spellings = new Map<string, string>();
  const spell = (task: string): string =>
    spellings.get(folded(task)) ?? spellings.set(folded(task), task).get(folded(task))!;
  for (const log of logs) if ('results' in log) [...log.results.totals.keys()].forEach(spell);
  return spell;
}

function gather(logs: readonly Log[]): HarnessRun[] {
  const spell = taskSpeller(logs);
  const runs = new Map<string, HarnessRun>();
  const placeOf = (log: Log): string => folderOf(log.stamp.name) + timeOf(log);
  for (const log of logs) {
    const { task, prefix } = 'samples' in log ? partsOf(log, logs) : { task: '', prefix: '' };
    const beside = logs.filter((other) => 'results' in other && placeOf(other) === placeOf(log));
    const owner = 'results' in log ? log : beside.length === 1 ? beside[0] : undefined;
    const key = owner?.stamp.name ?? `${placeOf(log)}${prefix}.log`;
    const run: HarnessRun = runs.get(key) ?? { name: key, files: [], totals: new Map(), samples: new Map() };
    runs.set(key, run);
    run.files.push(log.stamp);
    if ('samples' in log) {
      run.samples.set(spell(task), log.samples);
      continue;
    }
    run.results = log.results;
    for (const [name, total] of log.results.totals) {
      // Tasks of one file that differ only in case are two tasks.
      const own = run.totals.has(spell(name)) ? name : spell(name);
      run.totals.set(own, { ...total, members: total.members.map(spell) });
    }
  }
  return [...runs.values()];
}

/** One model's tasks are often run one at a time. */
function joined(runs: readonly HarnessRun[]): HarnessRun[] {
  const whole: HarnessRun[] = [];
  for (const run of runs) {
    const model = run.results?.model;
    const same = whole.find(
      (other) =>
        model && other.results?.model === model && ![...run.totals.keys()].some((task) => other.totals.has(task)),
    );
    if (!same) whole.push(run);
    else
      Object.assign(same, {
        files: [...same.files, ...run.files],
        totals: new Map([...same.totals, ...run.totals]),
        samples: new Map([...same.samples, ...run.samples]),
      });
  }
  return whole;
}

/** The steps of one training always sort by their number. Other runs keep the order given, where there is one. */
export function runsOf(logs: readonly Log[], isOrdered: boolean): HarnessRun[] {
  const runs = joined(gather(logs));
  const isDistinct = (names: readonly (string | undefined)[]): names is string[] =>
    names.every(Boolean) && new Set(names).size === runs.length;
  const [steps, models] = [runs.map(({ results }) => results?.step), runs.map(({ results }) => results?.model)];
  const short = runs.map(({ results }) => results && (results.step ?? baseName(results.model)));
  const names =
    [steps, short].find(isDistinct) ??
    (isDistinct(models) ? distinctParts(models) : stageNames(runs.map(({ name }) => name)));
  const named = runs.map((run, index) => ({ ...run, name: names[index]!.replace(/^_/, '') }));
  const trainings = new Set(runs.map(({ results }) => results?.step && results.model.replace(results.step, '')));
  if (isOrdered && !(isDistinct(steps) && trainings.size === 1)) return named;
  const stepped = runs.flatMap(({ results }) => (results?.step ? results.model : []));
  // Among steps, a model with none is where they began, unless it is named as their end or is their folder.
  const rank = ({ results: { model = '', step = '' } = {} }: { results?: Partial<HarnessResults> }): number =>
    step || stepped.length === 0
      ? 1
      : /final|last|best/i.test(baseName(model)) || stepped.some((other) => other.startsWith(`${model}/`))
        ? 2
        : 0;
  return inStepOrder(named, ({ name, results }) => (results?.step ? results.model : name)).sort(
    (a, b) => rank(a) - rank(b),
  );
}
