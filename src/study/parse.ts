/** Reads and checks a study: first its shape by the schema, then whether its names refer to something. */
import JSON5 from 'json5';
import * as v from 'valibot';
import { InputError, messageOf, suggest } from '../common/errors';
import { checkNesting } from '../common/limits';
import { ENDPOINT_FORM, endpointOf } from './endpoints';
import { FIELDS, respellFields, respellNames, respellText } from './respell';
import { isAbility, isPerplexity, isReplyLoss, namesOf, StudySchema, type Merge, type Study, type Task } from './study';

function describe(issue: v.BaseIssue<unknown>, file: string): string {
  const path = issue.path ?? [];
  const entry = typeof path[1]?.key === 'number' ? path[1] : undefined;
  const name = v.is(v.object({ name: v.pipe(v.string(), v.nonEmpty()) }), entry?.value) && `"${entry.value.name}"`;
  const noun = path[0]?.key === 'stages' ? 'stage' : 'task';
  const named = path.filter(({ key }) => typeof key === 'string');
  const field = entry && named.length === 1 ? undefined : named.at(-1);
  const holder = String(named.at(-2)?.key ?? 'study');
  let place = entry ? `${file}, ${noun} ${name || Number(entry.key) + 1}` : file;
  if (holder === 'merge' || holder === 'transfer') place += `, in "${holder}"`;
  if (!field) return `${place}: this must be ${issue.message}.`;

  const key = String(field.key);
  if (issue.expected === 'never' && /^(api.?)?key$/i.test(key))
    return `${place}: a study holds no key, since it gets shared. Give the key in EBBLINE_KEYS, or in the page's form.`;
  if (issue.expected === 'never') return `${place}: unknown field "${key}". ${suggest(key, FIELDS[holder]!)}`;
  if (field.origin === 'key') return `${place}: the field "${key}" is missing. Add it.`;
  if (issue.input === '') return `${place}: "${key}" is empty. Give ${issue.message}.`;
  const given = typeof issue.input === 'number' ? String(issue.input) : JSON.stringify(issue.input).slice(0, 60);
  const mend = /^"\d+([.,]\d{3})+"$/.test(given) ? ' Its mark may part thousands or decimals: write it with none.' : '';
  return `${place}: "${key}" must be ${issue.message}, not ${given}.${mend}`;
}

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
  if ((isReplyLoss(task) || isAbility(task)) && (task.shots || task.shotData)) {
    return `the benchmark "${task.benchmark}" takes no shots. Remove "shots" and "shotData".`;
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

function stageFault({ stages, tasks }: Study, position: number): string | undefined {
  const { after, learned, outputs, model, endpoint, merge, adapters = [] } = stages[position]!;
  const earlier = namesOf(stages.slice(0, position));
  if (after !== undefined && !earlier.includes(after)) {
    if (position === 0) return 'the first stage comes after no other. Remove its "after".';
    if (!namesOf(stages).includes(after))
      return `"after" names the unknown stage "${after}". ${suggest(after, earlier)}`;
    return `"after" names "${after}", which is not listed before it. Name an earlier stage.`;
  }
  for (const [field, names] of Object.entries({ learned, outputs: Object.keys(outputs ?? {}) })) {
    const unknown = names.find((name) => !namesOf(tasks).includes(name));
    if (unknown) return `"${field}" names the unknown task "${unknown}". ${suggest(unknown, namesOf(tasks))}`;
  }
  if (endpoint) {
    if (!endpointOf(endpoint)) return `"endpoint" must be ${ENDPOINT_FORM}.`;
    if (outputs || merge || adapters.length > 0)
      return 'a stage on a server takes no "adapters", "merge" or "outputs". Load them on the server, and name that model.';
    return model ? undefined : 'a stage on a server needs a "model". Give the name that the server has for it.';
  }
  if (outputs)
    return model || merge || adapters.length > 0 ? 'it has both "outputs" and weights. Keep one.' : undefined;
  if (model) return merge && 'it has both "model" and "merge". Keep one.';

  // Any other stage builds on the weights of earlier ones.
  const parent = after ?? earlier.at(-1);
  const bases = [...(merge?.of ?? []), ...(!merge || merge.method === 'model_stock' ? [parent] : [])];
  const weightless = stages.find((stage) => stage.outputs && bases.includes(stage.name));
  if (weightless) return `it builds on "${weightless.name}", which has only "outputs". Give it a "model".`;
  const served = stages.find((stage) => stage.endpoint && bases.includes(stage.name));
  if (served) return `it builds on "${served.name}", whose weights are on a server. Give it a "model".`;
  if (position === 0) return 'the first stage needs a "model". Add it.';
  if (merge) return mergeFault(merge, earlier);
  return adapters.length > 0 ? undefined : 'it has no weights. Give it a "model", "adapters" or a "merge".';
}

function checkNames(study: Study, file: string, benchmarks: readonly string[]): void {
  for (const section of ['stages', 'tasks'] as const) {
    const name = repeated(namesOf(study[section]));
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

export function checkStudy(value: unknown, file: string, benchmarks: readonly string[]): Study {
  const parsed = v.safeParse(StudySchema, respellFields(value));
  if (!parsed.success) {
    // A misspelt field is also a missing one, and the misspelling is the better clue.
    const issue = parsed.issues.find(({ expected }) => expected === 'never') ?? parsed.issues[0];
    throw new InputError(describe(issue, file));
  }
  const study = respellNames(parsed.output);
  checkNames(study, file, benchmarks);
  return study;
}

/** The text is read as JSON5, since people type studies by hand: comments and trailing commas do no harm. */
export function parseStudy(text: string, file: string, benchmarks: readonly string[]): Study {
  checkNesting(text, file);
  let value: unknown;
  try {
    value = JSON5.parse(respellText(text));
  } catch (error) {
    const fault = messageOf(error).replace(/^JSON5: (.*) at (\d+):(\d+)$/s, 'line $2, column $3: $1');
    throw new InputError(`${file}, ${fault}. A study is JSON: check the commas, quotes and brackets there.`);
  }
  return checkStudy(value, file, benchmarks);
}
