/** Reads names and values as people and their programs write them: in another case, with a decimal comma, under a title. */

/** Normalises as well, because macOS stores an accent apart from its letter. */
export const folded = (name: string): string => name.normalize().toLowerCase();

/** Finds `name` in `known`. Letter case and the encoding of accents may differ, as long as only one name matches. */
export function spellingAmong(name: string, known: readonly string[]): string | undefined {
  if (known.includes(name)) return name;
  const key = folded(name);
  const alike = known.filter((other) => folded(other) === key);
  return alike.length === 1 ? alike[0] : alike.find((other) => other.normalize() === name.normalize());
}

/** A field of an object, whatever the case of its name. */
export function fieldOf(record: unknown, name: string): unknown {
  if (typeof record !== 'object' || record === null) return undefined;
  const key = Object.hasOwn(record, name) ? name : spellingAmong(name, Object.keys(record));
  return key === undefined ? undefined : (record as Record<string, unknown>)[key];
}

/** An object with its own keys in lower case. Any other value stays as it is. */
export function withLowerKeys(value: unknown): unknown {
  if (typeof value !== 'object' || value === null || Array.isArray(value)) return value;
  return Object.fromEntries(Object.entries(value).map(([key, member]) => [key.toLowerCase(), member]));
}

/** A number, or text that is one. A comma in it is decimal, so this is not for values that may reach thousands. */
export function numberIn(value: unknown): number | undefined {
  const isNumeral = typeof value === 'string' && /^\s*-?\d+([.,]\d+)?(e[-+]?\d+)?\s*$/i.test(value);
  const number = isNumeral ? Number(value.replace(',', '.')) : value;
  return typeof number === 'number' && Number.isFinite(number) ? number : undefined;
}

/** A text as it is, and any other value as JSON. */
export const asText = (value: unknown): string => (typeof value === 'string' ? value : (JSON.stringify(value) ?? ''));

/** pandas and spreadsheets write the label or id 12 as 12.0 or 12,00. */
export const withoutZeroDecimals = (text: string): string => text.replace(/^(\d+)[.,]00?$/, '$1');

/** Empties the lines above JSON that cannot be a part of it, such as a title. The other lines keep their numbers. */
export function withoutTitle(text: string): string {
  const start = text.slice(0, 2000).search(/^\s*[[{]/m);
  const title = text.slice(0, Math.max(0, start));
  return title === '' || /[{}]|":|\/\*/.test(title) ? text : title.replace(/[^\r\n]/g, '') + text.slice(start);
}
