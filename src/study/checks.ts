/** What the schema cannot see: whether the names in a study refer to something. */
import { InputError, suggest } from '../common/errors';
import { isPerplexity, type Merge, type Stage, type Study, type Task } from './study';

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

function mergeFault({ method, of, weight }: Merge, earlier: readonly string[]): string | undefined {
  const unknown = of.find((name) => !earlier.includes(name));
  if (unknown) return `the merge is of "${unknown}", which is no earlier stage. ${suggest(unknown, earlier)}`;
  if (repeated(of)) return `the merge names "${repeated(of)}" twice. Name different stages.`;
  if (method !== 'model_stock') return of.length === 2 ? undefined : `a ${method} merge is of two stages. Name two.`;
  if (of.length < 2) return 'Model Stock is of two or more stages. Name more.';
  return weight === undefined ? undefined : 'Model Stock finds its own weight. Remove "weight".';
}

function weightsFault({ model, merge, outputs, adapters = [] }: Stage, earlier: readonly string[]): string | undefined {
  if (outputs)
    return model || merge || adapters.length > 0 ? 'it has both "outputs" and weights. Keep one.' : undefined;
  if (model && merge) return 'it has both "model" and "merge". Keep one.';
  if (model) return undefined;
  if (earlier.length === 0) return 'the first stage needs a "model". Add it.';
  if (merge) return mergeFault(merge, earlier);
  return adapters.length > 0 ? undefined : 'it has no weights. Give it a "model", "adapters" or a "merge".';
}

function stageFault(study: Study, position: number): string | undefined {
  const { after, learned, outputs = {}, model, merge } = study.stages[position]!;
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
  if (unknown) return `"learned" names the unknown task "${unknown}". ${suggest(unknown, tasks)}`;
  const unanswered = Object.keys(outputs).find((task) => !tasks.includes(task));
  if (unanswered) return `"outputs" names the unknown task "${unanswered}". ${suggest(unanswered, tasks)}`;
  const parent = after ?? earlier.at(-1);
  const sources =
    model || study.stages[position]!.outputs
      ? []
      : [...(merge?.of ?? [parent]), ...(merge?.method === 'model_stock' ? [parent] : [])];
  const weightless = study.stages.find((stage) => stage.outputs && sources.includes(stage.name));
  if (weightless) return `it builds on "${weightless.name}", which has only "outputs". Give it a "model".`;
  return weightsFault(study.stages[position]!, earlier);
}

export function checkNames(study: Study, file: string, benchmarks: readonly string[]): void {
  for (const section of ['stages', 'tasks'] as const) {
    const name = repeated(study[section].map((entry) => entry.name));
    if (name) throw new InputError(`${file}: two ${section} are named "${name}". Give each its own name.`);
  }
  if (study.transfer && study.transfer.source === study.transfer.target) {
    throw new InputError(`${file}: "transfer" has ${study.transfer.source} as both source and target. Change one.`);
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
