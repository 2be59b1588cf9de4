/** What a reader may change of a finished result: how it is read, and never a response. */
import { InputError, suggest } from '../errors';
import type { PeakRule } from '../study/study';
import type { Result } from './result';

export interface Revision {
  /** The stages' present positions, in their new order. Only imported stages can move. */
  order?: number[];
  /** By stage's name. The other stages no longer count as having learned these tasks, unless they are named too. */
  learned?: [stage: string, tasks: string[]][];
  peak?: PeakRule;
}

function checkKnown(name: string, kind: 'stage' | 'task', entries: readonly { name: string }[]): void {
  const names = entries.map((entry) => entry.name);
  if (!names.includes(name)) throw new InputError(`there is no ${kind} "${name}". ${suggest(name, names)}`);
}

function reordered(result: Result, order: readonly number[]): Result {
  const { study, provenance, responses, totals } = result;
  const moved = <T>(byStage: readonly T[]): T[] => order.map((stage) => byStage[stage]!);
  const tasks = provenance.tasks.map((task) => ({ ...task, setups: task.setups && moved(task.setups) }));
  // What the first stage was taken to know stays with the first place, where no later stage learned anything.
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

export function revised(result: Result, { order, learned = [], peak = result.study.peak }: Revision): Result {
  for (const [stage, tasks] of learned) {
    checkKnown(stage, 'stage', result.study.stages);
    for (const task of tasks) checkKnown(task, 'task', result.study.tasks);
  }
  const [said, claimed] = [new Map(learned), learned.flatMap(([, tasks]) => tasks)];
  const stages = result.study.stages.map((stage) => ({
    ...stage,
    learned: said.get(stage.name) ?? stage.learned.filter((task) => !claimed.includes(task)),
  }));
  const changed = { ...result, study: { ...result.study, stages, peak } };
  return order ? reordered(changed, order) : changed;
}
