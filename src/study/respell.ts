/** Brings a study as people type it to the one form that the schema knows. */
import { numberIn, spellingAmong, withoutTitle, withoutZeroDecimals } from '../common/spelling';
import type { Stage, Study } from './study';
import { MergeSchema, namesOf, StageSchema, StudySchema, TaskSchema, TransferSchema } from './study';

/** The names of the fields, listed under the name of the field that holds them. */
export const FIELDS: Record<string, string[]> = {
  study: Object.keys(StudySchema.entries),
  stages: Object.keys(StageSchema.entries),
  tasks: Object.keys(TaskSchema.entries),
  merge: Object.keys(MergeSchema.entries),
  transfer: Object.keys(TransferSchema.entries),
};

const COUNTS = ['limit', 'seed', 'shots', 'window', 'maxTokens', 'thoughtTokens', 'look'];
const SWITCHES = ['chat', 'enableThinking', 'splitImages', 'similarity', 'roundingControl'];

const plain = (field: string): string => field.toLowerCase().replace(/[-_ ]/g, '');
const SPELLINGS = new Map(Object.values(FIELDS).flatMap((fields) => fields.map((field) => [plain(field), field])));

const QUOTED = String.raw`"[^"\\\n]*(?:\\[^][^"\\\n]*)*"?|'[^'\\\n]*(?:\\[^][^'\\\n]*)*'?`;
const LEFT_ALONE = String.raw`//.*|/\*[^]*?(?:\*/|$)|["']?title["']?\s*:\s*(?:${QUOTED})`;
const BARE_VALUE = String.raw`(:\s*)(?:(\d+(?:[.,]\d+){1,9})|(true|false|null|none))(?![\w.])`;
const TOKEN = new RegExp(`${LEFT_ALONE}|(${QUOTED})|${BARE_VALUE}`, 'gi');

/** JSON5 would read `.\tuned` with a tab. A Windows path opens as paths do, or has a backslash that is no escape. */
const isWindowsPath = (text: string): boolean =>
  !text.includes('\\\\') && /^.(\.\.?|[a-zA-Z]:)\\(?!\/)|\\[^"'/bfnrtu\r\n]/.test(text);

/** Numbers with a mark are put in quotes, since only their field tells what `0,5` or `1.000` means. */
export function respellText(text: string): string {
  return withoutTitle(text).replace(TOKEN, (token, quoted?: string, colon?: string, number?: string, word?: string) => {
    if (quoted) return isWindowsPath(quoted) ? quoted.replaceAll('\\', '\\\\') : quoted;
    if (number) return `${colon}"${number}"`;
    return word ? colon + word.toLowerCase().replace('none', 'null') : token;
  });
}

/** Reads a number or a switch that was written in quotes. Anything else is left for the schema to refuse. */
function valueOfText(field: string, text: string): unknown {
  const digits = withoutZeroDecimals(text.trim());
  if (COUNTS.includes(field) && /^\d+$/.test(digits)) return Number(digits);
  if (SWITCHES.includes(field) && /^(true|false)$/i.test(text)) return /^t/i.test(text);
  return field === 'weight' ? (numberIn(text) ?? text) : text;
}

/** Takes `Shot_Data` for `shotData`, "200" for 200, and a null for a field left out. `$schema` is for editors alone. */
export function respellFields(value: unknown, depth = 0): unknown {
  if (typeof value !== 'object' || value === null || depth > 3) return value;
  if (Array.isArray(value)) return value.map((entry: unknown) => respellFields(entry, depth + 1));
  const fields = new Map<string, unknown>();
  for (const [given, entry] of Object.entries(value)) {
    const spelling = SPELLINGS.get(plain(given)) ?? given;
    if (entry === null || given.toLowerCase() === '$schema') continue;
    // A field that is there twice keeps its other spelling, and is refused by that.
    const field = Object.hasOwn(value, spelling) || fields.has(spelling) ? given : spelling;
    if (typeof entry === 'string') fields.set(field, valueOfText(field, entry));
    else fields.set(field, field === 'outputs' ? entry : respellFields(entry, depth + 1));
  }
  return Object.fromEntries(fields);
}

/** A stage or a task may be referred to in another letter case. */
export function respellNames(study: Study): Study {
  const [stages, tasks] = [namesOf(study.stages), namesOf(study.tasks)];
  const stageName = (name: string): string => spellingAmong(name, stages) ?? name;
  const taskName = (name: string): string => spellingAmong(name, tasks) ?? name;
  const byTask = (outputs: Record<string, string>): Record<string, string> => {
    const respelt = Object.fromEntries(Object.entries(outputs).map(([task, file]) => [taskName(task), file]));
    return Object.keys(respelt).length === Object.keys(outputs).length ? respelt : outputs;
  };
  const respelt = (stage: Stage): Stage => ({
    ...stage,
    learned: stage.learned.map(taskName),
    ...(stage.after && { after: stageName(stage.after) }),
    ...(stage.merge && { merge: { ...stage.merge, of: stage.merge.of.map(stageName) } }),
    ...(stage.outputs && { outputs: byTask(stage.outputs) }),
  });
  return { ...study, stages: study.stages.map(respelt) };
}
