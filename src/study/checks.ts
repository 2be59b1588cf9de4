/** What the schema cannot see: whether the names in a study refer to something. */
import { InputError, suggest } from '../errors';
import { isPerplexity, type Study, type Task } from './study';

function repeated(names: readonly string[]): string | undefined {
  return names.find((name, index) => names.indexOf(name) < index);
}

function taskFault(task: Task, benchmarks: readonly string[]): string | undefined {
  if (!benchmarks.includes(task.benchmark)) {
    return `unknown benchmark "${task.benchmark}". ${suggest(task.benchmark, benchmarks)}`;
  }
  if (isPerplexity(task) && (task.shots || task.shotData)) {
    return 'a perplexity task takes no shots. Remove "shots" and "shotData".';
  }
  if (!isPerplexity(task) && task.window) return 'only a perplexity task has a "window". Remove the field.';
  return undefined;
}

function stageFault(study: Study, position: number): string | undefined {
  const { after, learned } = study.stages[position]!;
  const stages = study.stages.map(({ name }) => name);
  const earlier = stages.slice(0, position);
  if (after !== undefined && !earlier.includes(after)) {
    if (position === 0) return 'the first stage comes after no other. Remove its "after".';
    if (stages.includes(after))
      return `"after" names "${after}", which is not listed before it. Name an earlier stage.`;
    return `"after" names the unknown stage "${after}". ${suggest(after, earlier)}`;
  }
  const tasks = study.tasks.map(({ name }) => name);
  const unknown = learned.find((task) => !tasks.includes(task));
  return unknown && `"learned" names the unknown task "${unknown}". ${suggest(unknown, tasks)}`;
}

export function checkNames(study: Study, file: string, benchmarks: readonly string[]): void {
  for (const section of ['stages', 'tasks'] as const) {
    const name = repeated(study[section].map((entry) => entry.name));
    if (name) throw new InputError(`${file}: two ${section} are named "${name}". Give each its own name.`);
  }
  for (const task of study.tasks) {
    const fault = taskFault(task, benchmarks);
    if (fault) throw new InputError(`${file}, task "${task.name}": ${fault}`);
  }
  study.stages.forEach((stage, position) => {
    const fault = stageFault(study, position);
    if (fault) throw new InputError(`${file}, stage "${stage.name}": ${fault}`);
  });
}
