/** Text to a checked study. The first fault found becomes one message. */
import JSON5 from 'json5';
import * as v from 'valibot';
import { InputError, messageOf, suggest } from '../errors';
import { checkNames } from './checks';
import { MergeSchema, StageSchema, StudySchema, TaskSchema, TransferSchema, type Study } from './study';

/** By the name of what holds them. */
const FIELDS: Record<string, string[]> = {
  study: Object.keys(StudySchema.entries),
  stages: Object.keys(StageSchema.entries),
  tasks: Object.keys(TaskSchema.entries),
  merge: Object.keys(MergeSchema.entries),
  transfer: Object.keys(TransferSchema.entries),
};

const plain = (field: string): string => field.toLowerCase().replace(/[-_ ]/g, '');
const SPELLINGS = new Map(
  Object.values(FIELDS)
    .flat()
    .map((field) => [plain(field), field]),
);

/** Takes `Shot_Data` for `shotData`, and a null for a field left out. */
function respell(value: unknown, depth = 0): unknown {
  if (typeof value !== 'object' || value === null || depth > 3) return value;
  if (Array.isArray(value)) return value.map((entry: unknown) => respell(entry, depth + 1));
  const given = Object.entries(value).filter(([field, entry]) => entry !== null && field !== '$schema');
  return Object.fromEntries(
    given.map(([field, entry]) => {
      const spelling = SPELLINGS.get(plain(field)) ?? field;
      return [spelling in value ? field : spelling, spelling === 'outputs' ? entry : respell(entry, depth + 1)];
    }),
  );
}

function describe(issue: v.BaseIssue<unknown>, file: string): string {
  const path = issue.path ?? [];
  const entry = typeof path[1]?.key === 'number' ? path[1] : undefined;
  const name = v.is(v.object({ name: v.pipe(v.string(), v.nonEmpty()) }), entry?.value) && `"${entry.value.name}"`;
  const noun = path[0]?.key === 'stages' ? 'stage' : 'task';
  const named = path.filter(({ key }) => typeof key === 'string');
  const [field, holder] = [
    entry && named.length === 1 ? undefined : named.at(-1),
    String(named.at(-2)?.key ?? 'study'),
  ];
  const place = [
    file,
    ...(entry ? [`${noun} ${name || Number(entry.key) + 1}`] : []),
    ...(['merge', 'transfer'].includes(holder) ? [`in "${holder}"`] : []),
  ].join(', ');
  if (!field) return `${place}: this must be ${issue.message}.`;

  const key = String(field.key);
  if (issue.expected === 'never') {
    return `${place}: unknown field "${key}". ${suggest(key, FIELDS[holder]!)}`;
  }
  if (field.origin === 'key') return `${place}: the field "${key}" is missing. Add it.`;
  if (issue.input === '') return `${place}: "${key}" is empty. Give ${issue.message}.`;
  const given = JSON.stringify(issue.input).slice(0, 60);
  return `${place}: "${key}" must be ${issue.message}, not ${given}.`;
}

export function checkStudy(value: unknown, file: string, benchmarks: readonly string[]): Study {
  const parsed = v.safeParse(StudySchema, respell(value));
  if (!parsed.success) {
    // A misspelt field is also a missing one, and the misspelling is the better clue.
    const issue = parsed.issues.find(({ expected }) => expected === 'never') ?? parsed.issues[0];
    throw new InputError(describe(issue, file));
  }
  checkNames(parsed.output, file, benchmarks);
  return parsed.output;
}

/** Read as JSON5, since people type studies by hand: comments and trailing commas do no harm. */
export function parseStudy(text: string, file: string, benchmarks: readonly string[]): Study {
  let value: unknown;
  try {
    value = JSON5.parse(text);
  } catch (error) {
    const fault = messageOf(error).replace(/^JSON5: (.*) at (\d+):(\d+)$/s, 'line $2, column $3: $1');
    throw new InputError(`${file}, ${fault}. A study is JSON: check the commas, quotes and brackets there.`);
  }
  return checkStudy(value, file, benchmarks);
}
