/** Prepares a result for sharing: it removes the user's folders from paths, and passwords and keys from URLs. */
import { groupBy } from '../common/groups';
import { pathParts } from '../data/references';
import type { Result } from './result';

type Hide = (text: string) => string;

/** A path that starts at a disk's root, at the home folder or above the study names the user's folders. */
const LOCAL_PATH = /^(?:[\\/]|[a-z]:[\\/]|~[\\/]|\.\.[\\/])/i;
/** The folders of a path inside a sentence, where a space is taken to end the path. */
const PATH_IN_TEXT = /(?<=^|[\s"'(=])(?:[a-z]:|~)?(?:[\\/][^\s"\\/,]+)+[\\/](?=[^\s"\\/])/gi;
/** lm-evaluation-harness names a local model's folder of logs after its whole path, as in `__home__ana__model`. */
const FLATTENED_PATH = /(?<=^|[\s"'(=\\/])(?:[A-Z](?=__Users__))?__[^\\/",]*__/g;
const PASSWORD = /(\bhttps?:\/\/)[^\s/@]*@/gi;
const QUERY = /(\bhttps?:\/\/[^\s?#]*)[?#]\S*?(?=[.,:;)"]*(?:\s|$))/gi;

function textsIn(value: unknown): string[] {
  if (typeof value === 'string') return [value];
  return typeof value === 'object' && value !== null ? Object.values(value).flatMap(textsIn) : [];
}

function mapTexts<T>(value: T, change: Hide): T {
  if (typeof value === 'string') return change(value) as T;
  if (Array.isArray(value)) return value.map((member: unknown) => mapTexts(member, change)) as T;
  if (typeof value !== 'object' || value === null) return value;
  return Object.fromEntries(Object.entries(value).map(([key, member]) => [change(key), mapTexts(member, change)])) as T;
}

/** Shortens each path to the fewest last parts that tell it from the others. */
function shortNames(paths: readonly string[], length = 1): [path: string, short: string][] {
  const tailOf = (path: string): string => pathParts(path).slice(-length).join('/');
  return [...groupBy(paths, tailOf)].flatMap(([tail, alike]) => {
    const isOnePath = new Set(alike.map((path) => pathParts(path).join('/'))).size === 1;
    return isOnePath ? alike.map((path): [string, string] => [path, `./${tail}`]) : shortNames(alike, length + 1);
  });
}

/** Returns a function that shortens paths in a text: those found in `holder`, and any other without a space. */
export function hiderOf(holder: unknown): Hide {
  const shorts = new Map(shortNames([...new Set(textsIn(holder))].filter((text) => LOCAL_PATH.test(text))));
  const prefixes = Array.from(shorts, ([path, short]) => {
    const names = path.replace(/[\\/]+$/, '').split(/(?<=[\\/])/);
    return names.slice(0, -pathParts(short).length).join('');
  });
  const longestFirst = [...new Set(prefixes)]
    .filter((prefix) => pathParts(prefix).length > 0)
    .sort((a, b) => b.length - a.length);
  const escaped = longestFirst.map((prefix) => prefix.replace(/[^\w ]/g, '\\$&'));
  const knownPrefix = new RegExp(`(?<=^|[\\s"'(=])(?:${escaped.join('|') || '(?!)'})`, 'g');
  const paths = [...shorts.keys()].map((path) => path.replace(/[\\/]+$/, ''));
  const hidden = (text: string): string =>
    text
      // A known folder may have spaces. For an unknown path below it, a placeholder lets PATH_IN_TEXT match the whole.
      .replace(knownPrefix, (_, at: number) => (paths.some((path) => text.startsWith(path, at)) ? './' : '/folder/'))
      .replace(PASSWORD, '$1')
      .replace(QUERY, '$1')
      .replace(PATH_IN_TEXT, './')
      .replace(FLATTENED_PATH, '');
  // A large table repeats a few names very often, so the results are cached.
  return (text) => shorts.get(text) ?? shorts.set(text, hidden(text)).get(text)!;
}

export const shareableStudy = <T extends Result['study']>(study: T): T => mapTexts(study, hiderOf(study));

/** Prompts and replies stay as they are, since they are what was scored. */
export function shareable(result: Result): Result {
  const { study, provenance, tables, tasks, responses } = result;
  const hide = hiderOf([study, provenance, tasks.map(({ items }) => items.map(({ image }) => image))]);
  return {
    ...result,
    study: mapTexts(study, hide),
    provenance: mapTexts(provenance, hide),
    ...(tables && { tables: mapTexts(tables, hide) }),
    tasks: tasks.map((task) => {
      if (!task.items.some(({ image }) => image)) return task;
      const items = task.items.map(({ id, image, ...item }) => ({
        id: id === image ? hide(id) : id,
        ...item,
        ...(image !== undefined && { image: hide(image) }),
      }));
      return { ...task, items };
    }),
    responses: responses.map((row) =>
      row.map((cell) =>
        cell.map((answered) => (answered?.[0]?.kind === 'failure' ? mapTexts(answered, hide) : answered)),
      ),
    ),
  };
}
