/** Sorts logs into runs, each of one model, and names them. */
import { groupBy } from '../../common/groups';
import { folded } from '../../common/spelling';
import type { FileStamp } from '../../data/files';
import { baseName, folderOf } from '../../data/references';
import { distinctParts, stageNames, stemOf } from '../../study/naming';
import { stageAndTask } from '../../tasks/guess-task';
import { keyOf, stepIn } from '../names';
import type { Origin } from '../order';
import type { Log, LoggedScore, Samples } from '../readers/reader';

/** `place` is that of the file's argument on the command line. */
export type LogFile = Log & { stamp: FileStamp; place?: number };

interface TaskRun {
  task: string;
  scores: LoggedScore[];
  samples?: Samples;
  /** The time in its file's name, if there is one. */
  time: string;
}

export interface Run extends Origin {
  /** The keys have gone through `keyOf`. */
  tasks: Map<string, TaskRun>;
}

/** Two runs of one model that are further apart than this many standard errors had different weights. */
const MOST_ERRORS = 3;
/** If the logs give no errors, the limit is this share of the score. */
const MOST_SHARE = 0.02;

/** The time in a log's name. The harness puts it last, and lmms-eval first. */
export const TIME = /_(\d{4}-\d\d-\d\dT[\d.-]+\d)$|^(\d{8}_\d{6})_/i;

const timelessStem = (path: string): string => stemOf(path).replace(TIME, '');
const timeOf = ({ stamp }: LogFile): string => TIME.exec(stemOf(stamp.name))?.[0].toUpperCase() ?? '';
const bareName = ({ stamp }: LogFile): string => timelessStem(stamp.name).replace(/^samples_|_write_out_info$/gi, '');
const firstQuestion = ({ samples }: LogFile): string | undefined =>
  samples ? (samples.items.values().next().value!.item.question?.slice(-80) ?? '') : undefined;

/** Splits the name of a per-item log into its task, and whatever else tells one run from another. */
function partsOf(log: LogFile, all: readonly LogFile[]): { task: string; stage: string } {
  const [, model, task] = /^(.*=.*?__[^_]+)_(.+)$/.exec(bareName(log)) ?? [];
  if (model && task) return { task, stage: model };
  if (timeOf(log)) return { task: bareName(log), stage: '' };
  const named = stageAndTask(log.stamp.name);
  if (named) return named;
  // Logs of the same items are of one task, whose name is what their names end with.
  const words = bareName(log).split('_');
  const twins = all.filter((other) => firstQuestion(other) === firstQuestion(log)).map(bareName);
  const isShared = (ending: string): boolean =>
    twins.every((twin) => folded(`_${twin}`).endsWith(folded(`_${ending}`)));
  const start = words.findIndex((_, at) => isShared(words.slice(at).join('_')));
  if (start < 0) return { task: 'task', stage: bareName(log) };
  return { task: words.slice(start).join('_'), stage: words.slice(0, start).join('_') };
}

/** Makes a run of each results file with the per-item logs beside it, and of each set of such logs that has none. */
function gather(logs: readonly LogFile[]): Run[] {
  const siteOf = (log: LogFile): string => folderOf(log.stamp.name) + timeOf(log);
  const bySite = groupBy(logs, siteOf);
  function pathOf(log: LogFile): string {
    const owners = log.samples ? bySite.get(siteOf(log))!.filter(({ samples }) => !samples) : [log];
    return owners.length === 1 ? owners[0]!.stamp.name : `${siteOf(log)}${partsOf(log, logs).stage}.log`;
  }
  return Array.from(groupBy(logs, pathOf), ([path, own]) => {
    const tasks = new Map<string, TaskRun>();
    function entry(task: string): TaskRun {
      if (!tasks.has(keyOf(task))) tasks.set(keyOf(task), { task, scores: [], time: timeOf(own[0]!) });
      return tasks.get(keyOf(task))!;
    }
    for (const log of own) {
      if (log.samples) entry(partsOf(log, logs).task).samples = log.samples;
      // A task is spelled as the results file has it, and not as a file name does.
      for (const score of log.scores ?? []) Object.assign(entry(score.task), { task: score.task }).scores.push(score);
    }
    const { model = '', base } = own.findLast(({ samples }) => !samples) ?? {};
    return { name: path, path, model, base, place: own[0]!.place, files: own.map(({ stamp }) => stamp), tasks };
  });
}

const setupOf = (run?: TaskRun): string | undefined => run && (JSON.stringify(run.scores[0]?.setup) ?? '');

/** The same path is not enough, since a folder such as `out/` may hold other weights each time that it is scored. */
function isRerun(a: Run, b: Run): boolean {
  if (a.model === '' || a.model !== b.model || a.base !== b.base) return false;
  return [...a.tasks].every(([key, own]) => {
    const other = b.tasks.get(key);
    const [first, second] = [own.scores[0], other?.scores.find(({ metric }) => metric === own.scores[0]?.metric)];
    if (!first || !second || setupOf(own) !== setupOf(other)) return true;
    const noise = MOST_ERRORS * Math.hypot(first.error ?? 0, second.error ?? 0) || MOST_SHARE * Math.abs(first.value!);
    return Math.abs(first.value! - second.value!) <= noise;
  });
}

/** Reruns of one model are one stage. For each task the setup that most models share counts, and then the latest run. */
function joinReruns(runs: readonly Run[], notes: string[]): Run[] {
  const models: Run[][] = [];
  for (const run of runs) {
    const same = models.find((reruns) => reruns.every((other) => isRerun(run, other)));
    if (!same?.push(run)) models.push([run]);
  }
  const sharers = ([key, own]: [string, TaskRun]): number =>
    models.filter((reruns) => reruns.some(({ tasks }) => setupOf(tasks.get(key)) === setupOf(own))).length;
  return models.map((reruns) => {
    const all = reruns.flatMap((run) => [...run.tasks]);
    const ranked = all.toSorted((a, b) => sharers(a) - sharers(b) || a[1].time.localeCompare(b[1].time));
    // A map keeps the place of a key's first entry and the value of its last.
    const tasks = new Map([...all, ...ranked]);
    const rule = 'for each task the latest counts, of those that were asked as the other stages were';
    if (tasks.size < all.length) notes.push(`The runs of "${baseName(reruns[0]!.model)}" are one stage: ${rule}.`);
    return { ...reruns[0]!, files: reruns.flatMap(({ files }) => files), tasks };
  });
}

/** Sentences on how the logs were read are added to `notes`. */
export function runsOf(logs: readonly LogFile[], notes: string[]): Run[] {
  const runs = joinReruns(gather(logs), notes);
  const isDistinct = (names: readonly string[]): boolean => names.every(Boolean) && new Set(names).size === runs.length;
  const models = runs.map(({ model }) => model);
  // A file's time is left out of a stage's name, unless nothing else tells two files apart.
  const timeless = runs.map(({ path }) => `${folderOf(path)}${timelessStem(path)}.log`);
  const paths = stageNames(isDistinct(timeless) ? timeless : runs.map(({ path }) => path));
  const short = models.map((model) => stepIn(model)?.text ?? baseName(model));
  const names = isDistinct(short) ? short : isDistinct(models) ? distinctParts(models) : paths;
  return runs.map((run, index) => ({ ...run, name: names[index]!.replace(/^_/, ''), path: paths[index]! }));
}
