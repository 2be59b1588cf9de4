/** Text to a checked study. The first fault found becomes one message. */
import JSON5 from 'json5';
import * as v from 'valibot';
import { InputError, messageOf, suggest } from '../common/errors';
import { checkNesting } from '../common/limits';
import { checkNames } from './checks';
import { FIELDS, respellFields, respellNames, respellText } from './respell';
import { StudySchema, type Study } from './study';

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
  const given = typeof issue.input === 'number' ? String(issue.input) : JSON.stringify(issue.input).slice(0, 60);
  const mend = /^"\d+([.,]\d{3})+"$/.test(given) ? ' Its mark may part thousands or decimals: write it with none.' : '';
  return `${place}: "${key}" must be ${issue.message}, not ${given}.${mend}`;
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

/** Read as JSON5, since people type studies by hand: comments and trailing commas do no harm. */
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
