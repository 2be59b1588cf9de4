/** Names and orders the stages that come as files. */
import { unusedName } from './edit';

const INITIAL = /(^|[^a-z])(initial|zero.?shot|base(line)?|before|pre-?trained)([^a-z]|$)|^0+$/i;
const byName = new Intl.Collator('en', { numeric: true }).compare;

/** Whether the name says that nothing was trained yet. */
export const isInitial = (name: string): boolean => INITIAL.test(name);

export const stemOf = (path: string): string => path.replace(/^.*[\\/]/, '').replace(/\.\w+$/, '');

/** A base comes first, and numbers sort as numbers. */
export function inStepOrder<T>(entries: readonly T[], nameOf: (entry: T) => string): T[] {
  const rank = (entry: T): number => Number(!isInitial(nameOf(entry)));
  return entries.toSorted((a, b) => rank(a) - rank(b) || byName(nameOf(a), nameOf(b)));
}

/** Drops the words that all texts start or end with, and numbers those that are then the same. */
export function distinctParts(texts: readonly string[]): string[] {
  let parts = texts.map((text) => text.split(/(?<=[\\/._,=\s-])(?<!\d\.(?=\d))/));
  const isShared = (end: 0 | -1): boolean => parts.every((own) => own.length > 1 && own.at(end) === parts[0]!.at(end));
  while (texts.length > 1 && isShared(-1)) parts = parts.map((own) => own.slice(0, -1));
  // A bare number says less than "checkpoint-500".
  while (texts.length > 1 && isShared(0) && !parts.every((own) => /^\d+\W?$/.test(own[1]!) && /[-_]$/.test(own[0]!))) {
    parts = parts.map((own) => own.slice(1));
  }
  const names: string[] = [];
  for (const own of parts) names.push(unusedName(own.join('').replace(/[\\/._,=\s-]$/, '') || 'stage', names));
  return names;
}

export function stageNames(paths: readonly string[]): string[] {
  const stems = paths.map(stemOf);
  return distinctParts(new Set(stems).size === stems.length ? stems : paths.map((path) => path.replace(/\.\w+$/, '')));
}
