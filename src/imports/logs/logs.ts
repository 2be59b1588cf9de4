/** From logs to one result. Items are used wherever they are all there and give the reported score. */
import { groupBy } from '../../common/groups';
import { shortHash } from '../../common/hash';
import { mean } from '../../common/numbers';
import type { ScoreRecord } from '../../result/reading';
import { count, quotedList } from '../../common/words';
import { assembled } from '../assemble';
import type { Imported, ImportedTask } from '../../result/bare-result';
import { runsOf, type Log, type Run } from './harness-runs';
import type { LoggedItem, Samples } from './harness-samples';
import { isAbsolute, keyOf } from '../names';
import { inPoints } from '../scale';

/** `isOfItems` marks a score that no results file reports. */
type LogRecord = ScoreRecord & { size?: number; samples?: Samples; isOfItems?: boolean };

/** These are in points already, however small. */
const IN_POINTS = /^(bleu|chrf|ter)\b/i;

/** A group's items are those of its subjects. */
function samplesOf({ tasks }: Run, task: string): Samples | undefined {
  const subjects = [...tasks.values()].filter(({ scores, samples }) => samples && scores[0]?.group === task);
  if (subjects.length === 0) return tasks.get(keyOf(task))!.samples;
  const items = subjects.flatMap(({ task: subject, samples }) =>
    Array.from(
      samples!.items,
      ([id, logged]) => [`${subject}/${id}`, { ...logged, item: { ...logged.item, id: `${subject}/${id}` } }] as const,
    ),
  );
  return { metric: subjects[0]!.samples!.metric, items: new Map(items) };
}

/** Null where its items came with no scores of their own. */
function loggedMean({ items }: Samples): number | null {
  const scores = [...items.values()].flatMap(({ response }) => (response.kind === 'logged' ? response.score : []));
  return scores.length > 0 ? mean(scores) : null;
}

function recordsOf(run: Run): LogRecord[] {
  return [...run.tasks.values()].flatMap(({ task, scores }): LogRecord[] => {
    const [stage, samples] = [run.name, samplesOf(run, task)];
    const isOfSamples = (metric = ''): boolean => keyOf(metric.split(',')[0]!) === keyOf(samples?.metric ?? '');
    if (scores.length > 0)
      return scores.map((score) => ({ ...score, stage, ...(isOfSamples(score.metric) && { samples }) }));
    return [{ stage, task, metric: samples!.metric, value: loggedMean(samples!) ?? 0, samples, isOfItems: true }];
  });
}

/** The tools write shares of 1, but for a few metrics that have a scale of their own. */
function withPoints(records: readonly LogRecord[]): LogRecord[] {
  const reported = records.filter(({ isOfItems }) => !isOfItems);
  const shares = [...groupBy(reported, ({ task, metric }) => keyOf(`${task} ${metric}`)).values()].filter((own) => {
    const metric = own[0]!.metric!;
    const isWithinOne = own.every(({ value }) => Math.abs(value!) <= 1);
    return /cider/i.test(metric) || (isWithinOne && !IN_POINTS.test(metric) && !isAbsolute(metric));
  });
  const fractions = new Set(shares.flat());
  return records.map((record) => (fractions.has(record) ? inPoints(record) : record));
}

function givesTotal({ samples, size, value }: LogRecord): boolean {
  if (!samples || (size !== undefined && size !== samples.items.size)) return false;
  const own = loggedMean(samples);
  return own === null || Math.abs(own - value!) < 0.01;
}

/** Prompts and templates may be long, and are not for sharing, so only their hashes are kept. */
async function setupOf(
  { setup = {}, samples, isOfItems }: LogRecord,
  items?: readonly LoggedItem[],
): Promise<Record<string, string>> {
  const long = {
    prompts: items?.map(({ prompt }) => prompt) ?? setup.prompts,
    items: items?.map(({ content }) => content) ?? (isOfItems ? [...samples!.items.keys()] : undefined),
    template: setup.template,
  };
  const hashed = Object.entries(long).flatMap(([aspect, value]) =>
    value ? shortHash(value).then((hash) => [aspect, hash]) : [],
  );
  return { ...setup, ...Object.fromEntries(await Promise.all(hashed)) };
}

/** `records` is by stage. */
async function withItems(
  task: ImportedTask,
  records: readonly (LogRecord | undefined)[],
  notices: string[],
): Promise<ImportedTask> {
  const logged = records.flatMap((record) => record?.samples ?? []);
  const shared = [...(logged[0]?.items.keys() ?? [])].filter((id) => logged.every(({ items }) => items.has(id)));
  const kinds = new Set(shared.flatMap((id) => logged.map(({ items }) => items.get(id)!.item.target.kind)));
  const hasItems = kinds.size === 1 && records.every((record) => !record || givesTotal(record));
  if (hasItems && logged.some(({ items }) => items.size > shared.length)) {
    notices.push(
      `The stages answer different items of "${task.name}". Only the ${count(shared.length, 'item')} that all answer are scored.`,
    );
  } else if (logged.length > 0 && !hasItems && !task.isPart) {
    notices.push(
      `The per-item logs of "${task.name}" are not whole at every stage, or share no item, so only its totals are used.`,
    );
  }
  const items = records.map((record) =>
    hasItems && record ? shared.map((id) => record.samples!.items.get(id)!) : undefined,
  );
  const setups = await Promise.all(records.map((record, stage) => (record ? setupOf(record, items[stage]) : null)));
  if (!hasItems) {
    // Captions are scored only from their items.
    const isUnscored = (record?: LogRecord): boolean => !!record?.isOfItems && loggedMean(record.samples!) === null;
    return { ...task, setups, totals: task.totals.map((total, stage) => (isUnscored(records[stage]) ? null : total)) };
  }
  return {
    ...task,
    setups,
    errors: undefined,
    totals: [],
    items: {
      preambles: [''],
      items: shared.map((id) => logged[0]!.items.get(id)!.item),
      responses: items.map((own) => own?.map(({ response }) => [response]) ?? shared.map(() => null)),
    },
  };
}

export async function importLogs(logs: readonly Log[]): Promise<Imported | undefined> {
  const reading: string[] = [];
  const runs = runsOf(logs, reading).filter(({ tasks }) => tasks.size > 0);
  if (runs.length === 0) return undefined;
  const filesOf = (stage: string): Run['files'] => runs.find(({ name }) => name === stage)!.files;
  const sequence = { name: logs[0]!.stamp.name, records: withPoints(runs.flatMap(recordsOf)), filesOf, origins: runs };
  const { stages, tasks: totals, records, decisions, notices } = assembled([sequence]);
  const tasks: ImportedTask[] = [];
  for (const [index, task] of totals.entries()) tasks.push(await withItems(task, records[index]!, notices));

  const unread = [...new Set(logs.flatMap((log) => ('results' in log ? log.results.unread : [])))];
  if (unread.length > 0)
    reading.push(`Left out, with no score that is better when high or when low: ${quotedList(unread, 3)}.`);
  const [parts, itemised] = [tasks.filter(({ isPart }) => isPart).length, tasks.filter(({ items }) => items).length];
  return {
    stages: stages.map((stage, row) => ({
      ...stage,
      outputs: Object.fromEntries(
        tasks.flatMap(({ name }, task) => (records[task]![row] ? [[name, stage.files[0]!.name]] : [])),
      ),
    })),
    tasks,
    reading: [
      `${count(logs.length, 'log')} gave ${count(runs.length, 'stage')} and ${count(tasks.length, 'task')}, ${itemised} with items.` +
        (parts > 0
          ? ` Subjects of a group and other forms of a metric, ${parts} in all, get no verdict of their own.`
          : ''),
      ...reading,
    ],
    decisions,
    notices,
  };
}
