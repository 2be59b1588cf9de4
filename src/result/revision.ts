/** Changes how a finished result is read: names, order, what was learned and the peak rule. No response changes. */
import { InputError } from '../common/errors';
import { IMPORTED, IMPORTED_LOWER, positionOf, type PeakRule, type Study } from '../study/study';
import type { Answer, Aspect, Decision } from './reading';
import type { Result } from './result';

export interface Revision extends Answer {
  peak?: PeakRule;
  rename?: { kind: 'stage' | 'task'; from: string; to: string };
}

function reordered(result: Result, order: readonly number[]): Result {
  const { study, provenance, responses, totals } = result;
  const moved = <T>(byStage: readonly T[]): T[] => order.map((stage) => byStage[stage]!);
  const tasks = provenance.tasks.map((task) => ({
    ...task,
    setups: task.setups && moved(task.setups),
    errors: task.errors && moved(task.errors),
    plain: task.plain && moved(task.plain),
  }));
  // If only the first stage has learned tasks, that was assumed of its position, so the tasks stay with the position.
  const isAllAtFirst = study.stages.slice(1).every(({ learned }) => learned.length === 0);
  const stages = moved(study.stages).map((stage, place) => ({
    ...stage,
    after: undefined,
    learned: isAllAtFirst ? study.stages[place]!.learned : stage.learned,
  }));
  return {
    ...result,
    study: { ...study, stages },
    provenance: { ...provenance, stages: moved(provenance.stages), tasks },
    responses: moved(responses),
    totals: totals && moved(totals),
  };
}

function withLearning(study: Study, learned: NonNullable<Revision['learned']>): Study {
  for (const [stage, tasks] of learned) {
    positionOf(stage, 'stage', study.stages);
    for (const task of tasks) positionOf(task, 'task', study.tasks);
  }
  const [said, claimed] = [new Map(learned), new Set(learned.flatMap(([, tasks]) => tasks))];
  const stages = study.stages.map((stage) => ({
    ...stage,
    learned: said.get(stage.name) ?? stage.learned.filter((task) => !claimed.has(task)),
  }));
  return { ...study, stages };
}

function withDirection(study: Study, names: readonly string[], benchmark: string): Study {
  for (const name of names) positionOf(name, 'task', study.tasks);
  const tasks = study.tasks.map((task) => {
    if (!names.includes(task.name)) return task;
    if (task.benchmark === IMPORTED || task.benchmark === IMPORTED_LOWER) return { ...task, benchmark };
    throw new InputError(`the direction of "${task.name}" is known, and cannot be changed. Leave it out.`);
  });
  return { ...study, tasks };
}

function renamed(study: Study, { kind, from, to }: NonNullable<Revision['rename']>): Study {
  const entries = kind === 'stage' ? study.stages : study.tasks;
  positionOf(from, kind, entries);
  if (to === '' || (to !== from && entries.some(({ name }) => name === to)))
    throw new InputError(`Each ${kind} needs a name of its own. Give "${from}" another.`);
  const as = (own: typeof kind, name: string): string => (own === kind && name === from ? to : name);
  const stages = study.stages.map(({ name, after, learned, outputs, ...rest }) => ({
    ...rest,
    name: as('stage', name),
    after: after && as('stage', after),
    learned: learned.map((task) => as('task', task)),
    outputs: outputs && Object.fromEntries(Object.entries(outputs).map(([task, file]) => [as('task', task), file])),
  }));
  return { ...study, stages, tasks: study.tasks.map((task) => ({ ...task, name: as('task', task.name) })) };
}

/** The user's answer replaces the question that it settles, or the earlier decision that it overrules. */
function settled(decisions: readonly Decision[], revision: Revision): Decision[] {
  const { order, learned, lowerIsBetter = [], higherIsBetter = [] } = revision;
  const directed = [...lowerIsBetter, ...higherIsBetter];
  const said: Partial<Record<Aspect, string>> = {
    order: order && 'The stages are in the order that you gave.',
    learning: learned?.length ? 'What each stage learned is as you marked it.' : undefined,
  };
  return decisions
    .filter(({ about, task }) => about !== 'direction' || !directed.includes(task!))
    .map((decision) => (said[decision.about] ? { about: decision.about, ground: said[decision.about] } : decision));
}

export function revised(result: Result, revision: Revision): Result {
  const { order, learned = [], lowerIsBetter = [], higherIsBetter = [], rename, peak = result.study.peak } = revision;
  const ordered = order ? reordered(result, order) : result;
  const directed = withDirection(withDirection(ordered.study, lowerIsBetter, IMPORTED_LOWER), higherIsBetter, IMPORTED);
  const study = { ...withLearning(directed, learned), peak };
  const { decisions } = ordered.provenance;
  return {
    ...ordered,
    study: rename ? renamed(study, rename) : study,
    provenance: { ...ordered.provenance, decisions: decisions && settled(decisions, revision) },
  };
}
