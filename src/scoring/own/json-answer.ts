/** Compares a reply with a reference that is a JSON object or list. The order of keys, the spacing and a number's spelling do not count. */
import JSON5 from 'json5';
import { isRecord, parseExactly, WrittenNumber, type Parse } from '../../common/exact-json';

/** Writes a number as its digits and its exponent, since a double cannot tell twenty digits apart. */
function exactValue(numeral: string): string {
  const [, sign, whole, fraction = '', exponent = '0'] = /^(-?)(\d*)(?:\.(\d*))?(?:e(.+))?$/i.exec(numeral) ?? [];
  const digits = `${whole}${fraction}`.replace(/^0+/, '');
  const significant = digits.replace(/0+$/, '');
  const power = Number(exponent) - fraction.length + digits.length - significant.length;
  return significant === '' ? '0' : `${sign}${significant}e${power}`;
}

function canonical(value: unknown): string {
  if (typeof value === 'number' || value instanceof WrittenNumber) return exactValue(String(value));
  if (Array.isArray(value)) return `[${value.map(canonical).join()}]`;
  if (!isRecord(value)) return JSON.stringify(value);
  const members = Object.entries(value).map(([key, member]) => `${JSON.stringify(key)}:${canonical(member)}`);
  return `{${members.sort().join()}}`;
}

/** Gives the same text for all that is equal as JSON. Anything but an object or a list gives undefined. */
export function canonicalJson(text: string, parse?: Parse): string | undefined {
  if (!/^\s*[[{]/.test(text)) return undefined;
  try {
    return canonical(parseExactly(text, parse));
  } catch {
    return undefined;
  }
}

/** Parquet and Arrow give an object the keys of all other rows, with null in them. So such a key counts as absent. */
export const parseWithoutNulls: Parse = (json) =>
  JSON.parse(json, function (this: unknown, _, value: unknown) {
    return value === null && !Array.isArray(this) ? undefined : value;
  });

/** Chat templates tell a model to put each call of a tool between these tags. */
export function withoutCallTags(reply: string): string {
  const calls = /^\s*<tool_call>(.*)<\/tool_call>\s*$/s.exec(reply)?.[1]!.split(/<\/tool_call>\s*<tool_call>/);
  if (!calls) return reply;
  return calls.length === 1 ? calls[0]! : `[${calls.join()}]`;
}

/** Whether a reply opens as JSON does. It may be cut off, so it need not parse. */
export const isRecordText = (reply: string): boolean => /^(```\w*\s*)?(\[\s*)?(\{\s*["'\w]|\[\s*["'])/.test(reply);

/** The outermost objects and lists that stand in a reply, by default also with single quotes or bare keys. */
export function jsonWithin(reply: string, parse: Parse = JSON5.parse): string[] {
  const found: string[] = [];
  let [depth, start] = [0, 0];
  for (const mark of reply.matchAll(/"(?:[^"\\\n]|\\.)*"|[[\]{}]/g)) {
    if ('[{'.includes(mark[0]) && depth++ === 0) start = mark.index;
    if (']}'.includes(mark[0]) && depth > 0 && --depth === 0) found.push(reply.slice(start, mark.index + 1));
  }
  return found.flatMap((json) => canonicalJson(json, parse) ?? []);
}
