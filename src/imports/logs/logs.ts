/** From logs to one result. Items are used if they are all there and give the reported score. */
import { groupBy } from '../../common/groups';
import { shortHash } from '../../common/hash';
import { mean } from '../../common/numbers';
import { count, quotedList } from '../../common/words';
import { bareResult, type ImportedTask } from '../../result/bare-result';
import type { ScoreRecord } from '../../result/reading';
import type { Result } from '../../result/result';
import { assembled } from '../assemble';
import { isAbsolute, keyOf } from '../names';
import type { LoggedItem, Samples } from '../readers/reader';
import { inPoints } from '../tables/scale';
import { runsOf, type LogFile, type Run } from './runs';

/** `isOfItems` marks a score that no results file reports, and that is the mean of its items. */
type LogRecord = ScoreRecord & { size?: number; samples?: Samples; isOfItems?: boolean };

/** These are in points already, however small. */
const IN_POINTS = /^(bleu|chrf|ter)\b/i;

/** A group's items are those of its subjects. */
function samplesOf({ tasks }: Run, group: string): Samples | undefined {
  const subjects = [...tasks.values()].filter(({ scores, samples }) => samples && scores[0]?.group === group);
  if (subjects.length === 0) return tasks.get(keyOf(group))!.samples;
  const items = new Map<string, LoggedItem>();
  for (const { task, samples } of subjects)
    for (const [id, own] of samples!.items)
      items.set(`${task}/${id}`, { ...own, item: { ...own.item, id: `${task}/${id}` } });
  return { metric: subjects[0]!.samples!.metric, items };
}

/** It is null for captions, which come with no scores of their own. */
function loggedMean({ items }: Samples): number | null {
  const scores = [...items.values()].flatMap(({ response }) => (response.kind === 'logged' ? response.score : []));
  return scores.length > 0 ? mean(scores) : null;
}

function recordsOf(run: Run): LogRecord[] {
  return [...run.tasks.values()].flatMap(({ task, scores }): LogRecord[] => {
    const [stage, samples] = [run.name, samplesOf(run, task)];
    if (scores.length === 0)
      return [{ stage, task, metric: samples!.metric, value: loggedMean(samples!) ?? 0, samples, isOfItems: true }];
    const isOfSamples = (metric = ''): boolean => keyOf(metric.split(',')[0]!) === keyOf(samples?.metric ?? '');
    return scores.map((score) => ({ ...score, stage, ...(isOfSamples(score.metric) && { samples }) }));
  });
}

/** The tools write fractions of 1, except for a few metrics that have a scale of their own. */
function withPoints(records: readonly LogRecord[]): LogRecord[] {
  const reported = records.filter(({ isOfItems }) => !isOfItems);
  const shares = [...groupBy(reported, ({ task, metric }) => keyOf(`${task} ${metric}`)).values()].filter((own) => {
    const metric = own[0]!.metric!;
    const isWithinOne = own.every(({ value }) => Math.abs(value!) <= 1);
    return /cider/i.test(metric) || (isWithinOne && !IN_POINTS.test(metric) && !isAbsolute(metric));
  });
  return inPoints(records, shares);
}

function itemsGiveTotal({ samples, size, value }: LogRecord): boolean {
  if (!samples || (size !== undefined && size !== samples.items.size)) return false;
  const own = loggedMean(samples);
  return own === null || Math.abs(own - value!) < 0.01;
}

/** Prompts and templates may be long or private, so only their hashes are kept. */
async function setupOf(record: LogRecord, items?: readonly LoggedItem[]): Promise<Record<string, string>> {
  const setup = { ...record.setup };
  const long = {
    prompts: items?.map(({ prompt }) => prompt) ?? setup.prompts,
    items: items?.map(({ target }) => target) ?? (record.isOfItems && [...record.samples!.items.keys()]),
    template: setup.template,
  };
  for (const [aspect, value] of Object.entries(long)) if (value) setup[aspect] = await shortHash(value);
  return setup;
}

/** `records` has one entry for each stage. */
async function withItems(
  task: ImportedTask,
  records: (LogRecord | undefined)[],
  notices: string[],
): Promise<ImportedTask> {
  const logged = records.flatMap((record) => record?.samples?.items ?? []);
  const shared = [...(logged[0]?.keys() ?? [])].filter((id) => logged.every((own) => own.has(id)));
  const kinds = new Set(shared.flatMap((id) => logged.map((own) => own.get(id)!.item.target.kind)));
  const hasItems = kinds.size === 1 && records.every((record) => !record || itemsGiveTotal(record));
  const answered = records.map((record) =>
    hasItems && record ? shared.map((id) => record.samples!.items.get(id)!) : undefined,
  );
  const setups = await Promise.all(records.map((record, stage) => (record ? setupOf(record, answered[stage]) : null)));
  if (!hasItems) {
    const fault = `The per-item logs of "${task.name}" are not whole at every stage, or share no item`;
    if (logged.length > 0 && !task.isPart) notices.push(`${fault}, so only its totals are used.`);
    // Captions are scored only from their items.
    const isUnscored = (record?: LogRecord): boolean => !!record?.isOfItems && loggedMean(record.samples!) === null;
    return { ...task, setups, totals: task.totals.map((total, stage) => (isUnscored(records[stage]) ? null : total)) };
  }
  if (logged.some(({ size }) => size > shared.length)) {
    const outcome = `Only the ${count(shared.length, 'item')} that all answer are scored.`;
    notices.push(`The stages answer different items of "${task.name}". ${outcome}`);
  }
  const items = shared.map((id) => logged[0]!.get(id)!.item);
  const responses = answered.map((own) => own?.map(({ response }) => [response]) ?? shared.map(() => null));
  return { ...task, setups, errors: undefined, totals: [], items: { preambles: [''], items, responses } };
}

export async function logsResult(logs: readonly LogFile[]): Promise<Result> {
  const notes: string[] = [];
  const runs = runsOf(logs, notes).filter(({ tasks }) => tasks.size > 0);
  const sequence = { name: logs[0]!.stamp.name, records: withPoints(runs.flatMap(recordsOf)), origins: runs };
  const { stages, tasks, records, decisions, notices } = assembled([sequence]);
  for (const [at, task] of tasks.entries()) tasks[at] = await withItems(task, records[at]!, notices);
  for (const [at, stage] of stages.entries()) {
    const measured = tasks.filter((_, task) => records[task]![at]);
    stage.outputs = Object.fromEntries(measured.map(({ name }) => [name, stage.files[0]!.name]));
  }

  const unread = quotedList([...new Set(logs.flatMap((log) => log.unread ?? []))], 3);
  if (unread) notes.push(`Left out, with no score that is better when high or when low: ${unread}.`);
  const [parts, itemised] = [tasks.filter(({ isPart }) => isPart).length, tasks.filter(({ items }) => items).length];
  const sizes = `${count(logs.length, 'log')} gave ${count(runs.length, 'stage')} and ${count(tasks.length, 'task')}`;
  const onParts = ` Subjects of a group and other forms of a metric, ${parts} in all, get no verdict of their own.`;
  const summary = `${sizes}, ${itemised} with items.${parts > 0 ? onParts : ''}`;
  return bareResult({ stages, tasks, reading: [summary, ...notes], decisions, notices });
}
