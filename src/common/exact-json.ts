/**
 * Parses JSON and keeps each number as it was written, so that the answer 1.10 does not become 1.1.
 * A reviver cannot do this, because neither Node 20 nor JSON5 gives it the source text.
 */

/** A number that JavaScript would print otherwise, such as 1.10, 0.0000001 or one of twenty digits. */
export class WrittenNumber {
  constructor(private readonly text: string) {}

  toString(): string {
    return this.text;
  }

  toJSON(): number {
    return Number(this.text);
  }
}

export type Parse = (json: string) => unknown;

const MAY_BE_REWRITTEN = /[:,[]\s*-?\d+(?:[.e]|\d{15})/i;
const TEXT_OR_NUMBER =
  /"[^"\\]*(?:\\.[^"\\]*)*"?|'[^'\\]*(?:\\.[^'\\]*)*'?|(?<![\w.+])(-?(?:0|[1-9]\d*)(?:\.\d+)?(?:e[-+]?\d+)?)/gi;
/** Unicode keeps this code point for a program's own use, so no text opens with it. */
const MARK = '\ufdd0';

/** Such numbers pass through the parser as marked text. Most rows have none, and are parsed as they are. */
export function parseExactly(json: string, parse: Parse = JSON.parse): unknown {
  if (!MAY_BE_REWRITTEN.test(json)) return parse(json);
  const marked = json.replace(TEXT_OR_NUMBER, (token, number?: string) =>
    number === undefined || String(Number(number)) === number ? token : `"${MARK}${number}"`,
  );
  if (marked.length === json.length) return parse(json);
  try {
    return revived(parse(marked));
  } catch {
    // The error must quote the text as it was written.
    return parse(json);
  }
}

/** Changes objects in place, since a reviver makes parsing several times slower. */
function revived(value: unknown): unknown {
  if (typeof value === 'string') return value.startsWith(MARK) ? new WrittenNumber(value.slice(1)) : value;
  if (Array.isArray(value)) return value.map(revived);
  if (isRecord(value)) for (const key of Object.keys(value)) value[key] = revived(value[key]);
  return value;
}

export const isRecord = (value: unknown): value is Record<string, unknown> =>
  typeof value === 'object' && value !== null && !Array.isArray(value) && !(value instanceof WrittenNumber);

/** Spaced as Python's `json.dumps` spaces it, which is how most training data has it. */
export function jsonText(value: unknown): string {
  if (Array.isArray(value)) return `[${value.map(jsonText).join(', ')}]`;
  if (!isRecord(value)) return value instanceof WrittenNumber ? String(value) : JSON.stringify(value);
  const members = Object.entries(value).map(([key, member]) => `${JSON.stringify(key)}: ${jsonText(member)}`);
  return `{${members.join(', ')}}`;
}
