/** Sorts logs into runs, each of one model, and names them. */
import type { FileStamp } from '../../data/files';
import { baseName, folderOf } from '../../data/references';
import { groupBy } from '../../common/groups';
import { stageAndTask } from '../../tasks/guess-task';
import { folded } from '../../common/spelling';
import { distinctParts, stageNames, stemOf } from '../../study/naming';
import type { Samples } from './harness-samples';
import type { LoggedResults, LoggedScore } from './logged-scores';
import { keyOf, stepIn } from '../names';
import type { Origin } from '../order';

/** `place` is that of its argument on the command line. */
export type Log = { stamp: FileStamp; place?: number } & ({ results: LoggedResults } | { samples: Samples });

export interface TaskRun {
  task: string;
  scores: LoggedScore[];
  samples?: Samples;
  /** Of its file's name, where that has one. */
  time: string;
}

export interface Run extends Origin {
  files: FileStamp[];
  /** By `keyOf` a task. */
  tasks: Map<string, TaskRun>;
}

/** Two runs of one model that are further apart than this many standard errors had different weights. */
const MOST_ERRORS = 3;
/** The same as a share of the score, where no error is given. */
const MOST_SHARE = 0.02;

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

/** A run for each results file with the per-item logs beside it, and for each set of such logs that has none. */
function gather(logs: readonly Log[]): Run[] {
  const runs = new Map<string, Run>();
  const siteOf = (log: Log): string => folderOf(log.stamp.name) + timeOf(log);
  const results = groupBy(
    logs.filter((log) => 'results' in log),
    siteOf,
  );
  for (const log of logs) {
    const { task, prefix } = 'samples' in log ? partsOf(log, logs) : { task: '', prefix: '' };
    const beside = results.get(siteOf(log)) ?? [];
    const owner = 'results' in log ? log : beside.length === 1 ? beside[0] : undefined;
    const path = owner?.stamp.name ?? `${siteOf(log)}${prefix}.log`;
    const run: Run = runs.get(path) ?? { name: path, path, model: '', place: log.place, files: [], tasks: new Map() };
    runs.set(path, run);
    run.files.push(log.stamp);
    const entry = (name: string): TaskRun =>
      run.tasks.get(keyOf(name)) ??
      run.tasks.set(keyOf(name), { task: name, scores: [], time: timeOf(log) }).get(keyOf(name))!;
    if ('samples' in log) {
      entry(task).samples = log.samples;
      continue;
    }
    [run.model, run.base] = [log.results.model, log.results.base];
    for (const score of log.results.scores) Object.assign(entry(score.task), { task: score.task }).scores.push(score);
  }
  return [...runs.values()];
}

const setupOf = ({ scores }: TaskRun): string => JSON.stringify(scores[0]?.setup);

/** A folder such as `out/` may hold other weights each time that it is scored. */
function contradicts(a: Run, b: Run): boolean {
  return [...a.tasks].some(([key, own]) => {
    const other = b.tasks.get(key);
    const [first, second] = [own.scores[0], other?.scores.find(({ metric }) => metric === own.scores[0]?.metric)];
    if (!first || !second || setupOf(own) !== setupOf(other!)) return false;
    const noise = MOST_ERRORS * Math.hypot(first.error ?? 0, second.error ?? 0) || MOST_SHARE * Math.abs(first.value!);
    return Math.abs(first.value! - second.value!) > noise;
  });
}

/** Reruns of one model are one stage. Of a task that was run twice, the run counts that the most models share, and then the latest. */
function joined(runs: readonly Run[], notes: string[]): Run[] {
  const models: Run[][] = [];
  for (const run of runs) {
    const isSame = (other: Run): boolean =>
      other.model === run.model && other.base === run.base && !contradicts(run, other);
    const same = run.model === '' ? undefined : models.find((own) => own.every(isSame));
    if (!same?.push(run)) models.push([run]);
  }
  const sharers = (key: string, own: TaskRun): number =>
    models.filter((all) => all.some(({ tasks }) => tasks.has(key) && setupOf(tasks.get(key)!) === setupOf(own))).length;
  return models.map((own) => {
    const tasks = [
      ...groupBy(
        own.flatMap((run) => [...run.tasks]),
        ([key]) => key,
      ),
    ].map(([key, all]) => {
      const ranked = all
        .map(([, run]) => run)
        .sort((a, b) => sharers(key, a) - sharers(key, b) || a.time.localeCompare(b.time));
      return [key, ranked.at(-1)!] as const;
    });
    if (
      own.some(({ tasks: first }, at) =>
        own.slice(at + 1).some((later) => [...first.keys()].some((key) => later.tasks.has(key))),
      )
    ) {
      notes.push(
        `The runs of "${baseName(own[0]!.model)}" are one stage: for each task the latest counts, of those that were asked as the other stages were.`,
      );
    }
    return { ...own[0]!, files: own.flatMap(({ files }) => files), tasks: new Map(tasks) };
  });
}

/** `notes` takes sentences on how the logs were read. */
export function runsOf(logs: readonly Log[], notes: string[]): Run[] {
  const runs = joined(gather(logs), notes);
  const isDistinct = (names: readonly string[]): boolean => names.every(Boolean) && new Set(names).size === runs.length;
  const models = runs.map(({ model }) => model);
  // A file's time is no part of what its path says, unless nothing else tells two files apart.
  const timeless = runs.map(({ path }) => `${folderOf(path)}${stemOf(path).replace(TIME, '')}.log`);
  const paths = stageNames(isDistinct(timeless) ? timeless : runs.map(({ path }) => path));
  const short = models.map((model) => stepIn(model)?.text ?? baseName(model));
  const names = isDistinct(short) ? short : isDistinct(models) ? distinctParts(models) : paths;
  return runs.map((run, index) => ({ ...run, name: names[index]!.replace(/^_/, ''), path: paths[index]! }));
}
