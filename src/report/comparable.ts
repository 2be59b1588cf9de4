/** A gap between two stages is called forgetting only if nothing but their weights differs. */
import { groupBy } from '../common/groups';
import type { Study } from '../study/study';
import { list, quotedList } from '../common/words';
import type { Circumstances } from './report';

/** What is known of both stages, and differs. */
function differences({ tasks }: Circumstances, a: number, b: number, task: number): string[] {
  const [first, second] = [tasks[task]!.setups?.[a] ?? {}, tasks[task]!.setups?.[b] ?? {}];
  return Object.keys(first).filter((aspect) => (second[aspect] ?? first[aspect]) !== first[aspect]);
}

export function isComparable(circumstances: Circumstances, a: number, b: number, task: number): boolean {
  const { stages } = circumstances;
  return stages[a]!.rounding === stages[b]!.rounding && differences(circumstances, a, b, task).length === 0;
}

/** One of each kind, in their order. Most sequences have one kind only, so their pairs need no look. */
function distinct(stages: readonly number[], kindOf: (stage: number) => unknown): number[] {
  return Array.from(groupBy(stages, (stage) => JSON.stringify(kindOf(stage))).values(), (own) => own[0]!);
}

function firstPair(stages: readonly number[], holds: (a: number, b: number) => boolean): [number, number] | undefined {
  return stages
    .flatMap((b, at) => stages.slice(0, at).map((a): [number, number] => [a, b]))
    .find(([a, b]) => holds(a, b));
}

/** The first two of these stages that cannot be compared on the task. */
export function unalikePair(
  circumstances: Circumstances,
  among: readonly number[],
  task: number,
): [number, number] | undefined {
  const { stages, tasks } = circumstances;
  const kinds = distinct(among, (stage) => [stages[stage]!.rounding, tasks[task]!.setups?.[stage]]);
  return firstPair(kinds, (a, b) => !isComparable(circumstances, a, b, task));
}

function roundingWarnings(study: Study, { stages }: Circumstances): string[] {
  if (stages.every(({ rounding }) => rounding === stages[0]!.rounding)) return [];
  const uses = stages.map(({ rounding }, stage) => `${rounding} for "${study.stages[stage]!.name}"`);
  return [
    `The stages are rounded differently: ${uses.join('; ')}. Rounding alone can open a gap between them, so none is ` +
      'called forgetting, and no limit passes. Give every stage the same rounding.',
  ];
}

export function comparabilityWarnings(study: Study, circumstances: Circumstances): string[] {
  const tasksByCause = new Map<string, string[]>();
  study.tasks.forEach(({ name }, task) => {
    const kinds = distinct([...study.stages.keys()], (stage) => circumstances.tasks[task]!.setups?.[stage]);
    const pair = firstPair(kinds, (a, b) => differences(circumstances, a, b, task).length > 0);
    if (!pair) return;
    const stages = quotedList(pair.map((stage) => study.stages[stage]!.name));
    const cause = `${stages} differ in their ${list(differences(circumstances, ...pair, task))}`;
    tasksByCause.set(cause, [...(tasksByCause.get(cause) ?? []), name]);
  });
  const warnings = Array.from(
    tasksByCause,
    ([cause, tasks]) =>
      `On ${quotedList(tasks, 5)}, ${cause}. That alone can open a gap, so it is not called forgetting, and no limit passes. Run them again in one way.`,
  );
  return [...roundingWarnings(study, circumstances), ...warnings];
}
