/** From the harness's runs to one result. Items are used wherever they are all there and give the reported score. */
import { shortHash } from '../../hash';
import { mean } from '../../numbers';
import { count, quotedList } from '../../words';
import type { Imported, ImportedTask } from './bare-result';
import { isPerplexityMetric, type Total } from './harness-results';
import { runsOf, type HarnessRun, type Log } from './harness-runs';
import type { LoggedItem, Samples } from './harness-samples';

/** These are in points already, however small. */
const IN_POINTS = /^(bleu|chrf)$/i;

/** A group's items are those of its members. */
function samplesOf({ samples, totals }: HarnessRun, task: string): Samples | undefined {
  const members = totals.get(task)?.members ?? [];
  if (members.length === 0 || !members.every((member) => samples.has(member))) return samples.get(task);
  const items = members.flatMap((member) =>
    Array.from(
      samples.get(member)!.items,
      ([id, logged]) => [`${member}/${id}`, { ...logged, item: { ...logged.item, id: `${member}/${id}` } }] as const,
    ),
  );
  return { metric: samples.get(members[0]!)!.metric, items: new Map(items) };
}

/** Null where its items came with no scores of their own. */
function loggedMean(samples: Samples | undefined): number | null {
  const scores = [...(samples?.items.values() ?? [])].flatMap(({ response }) =>
    response.kind === 'logged' ? response.score : [],
  );
  return scores.length > 0 ? mean(scores) : null;
}

function givesTotal(samples: Samples, total: Total | undefined): boolean {
  if (!total) return true;
  if (total.items !== undefined && total.items !== samples.items.size) return false;
  const own = loggedMean(samples);
  return own === null || Math.abs(own - 100 * total.value) < 0.01;
}

async function setupOf(
  total: Total | undefined,
  metric: string,
  items?: readonly LoggedItem[],
): Promise<Record<string, string>> {
  const setup = { ...total?.setup, metrics: metric.toLowerCase() };
  if (items)
    return {
      ...setup,
      prompts: await shortHash(items.map(({ prompt }) => prompt)),
      items: await shortHash(items.map(({ content }) => content)),
    };
  return 'prompts' in setup ? { ...setup, prompts: await shortHash(setup.prompts) } : setup;
}

async function taskOf(name: string, runs: readonly HarnessRun[], notices: string[]): Promise<ImportedTask> {
  const [totals, samples] = [runs.map((run) => run.totals.get(name)), runs.map((run) => samplesOf(run, name))];
  const metrics = runs.map((_, stage) => totals[stage]?.metric ?? samples[stage]?.metric);
  const metric = metrics.find(Boolean)!;
  const logged = samples.filter((own) => own !== undefined);
  const shared = [...(logged[0]?.items.keys() ?? [])].filter((id) => logged.every(({ items }) => items.has(id)));
  const kinds = new Set(shared.flatMap((id) => logged.map(({ items }) => items.get(id)!.item.target.kind)));
  const hasItems =
    kinds.size === 1 &&
    runs.every((_, stage) => !metrics[stage] || (samples[stage] && givesTotal(samples[stage], totals[stage])));
  if (hasItems && logged.some(({ items }) => items.size > shared.length)) {
    notices.push(
      `The stages answer different items of "${name}". Only the ${count(shared.length, 'item')} that all answer are scored.`,
    );
  } else if (logged.length > 0 && !hasItems) {
    notices.push(
      `The per-item logs of "${name}" are not whole at every stage, or share no item, so only its totals are used.`,
    );
  }

  const itemsAt = (stage: number): LoggedItem[] | undefined =>
    hasItems ? samples[stage] && shared.map((id) => samples[stage]!.items.get(id)!) : undefined;
  const isShare =
    /cider/i.test(metric) ||
    (!IN_POINTS.test(metric) &&
      !isPerplexityMetric(metric) &&
      totals.every((total) => Math.abs(total?.value ?? 0) <= 1));
  const setups = runs.map(async (_, stage) => {
    const setup = metrics[stage] ? await setupOf(totals[stage], metrics[stage], itemsAt(stage)) : null;
    return setup && !hasItems && !totals[stage]
      ? { ...setup, items: await shortHash([...samples[stage]!.items.keys()]) }
      : setup;
  });
  const filter = totals.find(Boolean)?.filter ?? 'none';
  return {
    name,
    isPerplexity: isPerplexityMetric(metric),
    scorer: filter.toLowerCase() === 'none' ? metric : `${metric}, ${filter}`,
    shots: totals.find(Boolean)?.shots,
    setups: await Promise.all(setups),
    totals: totals.map((total, stage) =>
      hasItems ? null : total ? total.value * (isShare ? 100 : 1) : loggedMean(samples[stage]),
    ),
    items: hasItems
      ? {
          preambles: [''],
          items: shared.map((id) => logged[0]!.items.get(id)!.item),
          responses: runs.map(
            (_, stage) => itemsAt(stage)?.map(({ response }) => [response]) ?? shared.map(() => null),
          ),
        }
      : undefined,
  };
}

export async function importLogs(logs: readonly Log[], isOrdered: boolean): Promise<Imported> {
  const runs = runsOf(logs, isOrdered);
  const all = [...new Set(runs.flatMap(({ totals, samples }) => [...totals.keys(), ...samples.keys()]))];
  const groups = runs.flatMap(({ totals }) => [...totals]).filter(([, { members }]) => members.length > 0);
  const isPart = (task: string): boolean => {
    const own = groups.find(([name]) => name === task)?.[1].members ?? [task];
    return groups.some(
      ([name, { members }]) =>
        name !== task && members.length >= own.length && own.every((leaf) => members.includes(leaf)),
    );
  };
  const [wholes, parts] = [all.filter((task) => !isPart(task)), all.filter(isPart)];
  const unread = [...new Set(runs.flatMap(({ results }) => results?.unread ?? []))];
  const notices =
    unread.length > 0 ? [`${quotedList(unread, 3)} have no score of which more is better, and were left out.`] : [];
  const tasks: ImportedTask[] = [];
  for (const name of [...wholes, ...parts])
    tasks.push({ ...(await taskOf(name, runs, notices)), isPart: parts.includes(name) || undefined });

  // MME's hundreds would swamp a mean of percentages.
  const isAveraged = ({ name, scorer = '', totals }: ImportedTask): boolean =>
    wholes.includes(name) && (/cider/i.test(scorer) || totals.every((total) => (total ?? 0) <= 100));
  const ran = ({ name }: ImportedTask): boolean[] =>
    runs.map(({ totals, samples }) => totals.has(name) || samples.has(name));
  const learnedAt = (stage: number): string[] =>
    tasks
      .filter((task) => isAveraged(task) && ran(task).every((hasRun, other) => hasRun === other >= stage))
      .map(({ name }) => name);
  return {
    stages: runs.map(({ name, files, totals, samples }, stage) => ({
      name,
      files,
      learned: learnedAt(stage),
      outputs: Object.fromEntries([...totals.keys(), ...samples.keys()].map((task) => [task, files[0]!.name])),
    })),
    tasks,
    reading: [
      `${count(logs.length, 'log')} gave ${count(runs.length, 'stage')} and ${count(tasks.length, 'task')}, ` +
        `${tasks.filter(({ items }) => items).length} with items. A task counts as learned at the stage from which on it was run` +
        (parts.length > 0 ? ', and the parts of a group count only through their group.' : '.'),
    ],
    notices,
  };
}
