/** Reads the calls of tools in a reply, in the form of any family's chat template, with or without its special tokens. */
import { isRecord, parseExactly } from '../../common/exact-json';
import { parsePython } from '../../common/python-literal';

export interface Call {
  name: string;
  arguments: Record<string, unknown>;
}

/** What stands before, between and after calls. */
const MARKS =
  /(?:\s|<\|?\/?(?:tool_call(?:_start|_end)?|tool_response|function_calls|python_tag)\|?>|\[TOOL_CALLS\])*/y;
const BEFORE_CALL = /.*?(?=call:\w|<function=|\{\s*"name"|(?<![\w.-])[\w.-]+(?:\[ARGS\])?(?:\{|\((?:\)|\w+=)))/sy;
const STRING = String.raw`"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'`;
const KEYWORD = new RegExp(String.raw`${STRING}|([\p{L}_][\p{L}\d_-]*)\s*=`, 'gsu');
const GEMMA_QUOTE = '<|"|>';

class Scanner {
  private at = 0;

  constructor(private readonly text: string) {}

  get rest(): string {
    return this.text.slice(this.at);
  }

  skip(length: number): string {
    return this.text.slice(this.at, (this.at += length));
  }

  /** Passes a sticky pattern if it comes next, and gives its group, or else all of it. */
  take(pattern: RegExp): string | undefined {
    pattern.lastIndex = this.at;
    const found = pattern.exec(this.text);
    this.at += found?.[0].length ?? 0;
    return found?.[1] ?? found?.[0];
  }

  need(pattern: RegExp): string {
    return this.take(pattern) ?? refuse();
  }

  /** Passes the bracket that comes next, and all up to the one that closes it. */
  bracketed(): string {
    let depth = 0;
    for (const { 0: mark, index } of this.rest.matchAll(new RegExp(String.raw`${STRING}|[()[\]{}]`, 'gs'))) {
      if ('([{'.includes(mark)) depth++;
      if (')]}'.includes(mark) && --depth === 0) return this.skip(index + 1);
    }
    return refuse();
  }

  /** Reads members with commas between them, up to and with `end`. */
  members<T>(end: RegExp, read: (index: number) => T): T[] {
    const found: T[] = [];
    while (!this.take(end)) {
      if (found.length > 0) this.need(/\s*,\s*/y);
      found.push(read(found.length));
    }
    return found;
  }
}

function refuse(): never {
  throw new SyntaxError('This is no call.');
}

const memberOf = (value: unknown, key: string | number): unknown => (value as Record<string, unknown> | null)?.[key];

/** Without quotes, only the reference can tell the text "12" from the number. */
function unquoted(text: string, wanted: unknown): unknown {
  if (typeof wanted === 'string') return text;
  try {
    const values = parseExactly(`[${text}]`, parsePython) as unknown[];
    return values.length === 1 ? values[0] : text;
  } catch {
    return text;
  }
}

/** Gemma's quotes are special tokens, so a reply may have lost them. Only the reference then tells where a text ends. */
function gemmaValue(scanner: Scanner, wanted: unknown): unknown {
  const { rest } = scanner;
  if (rest.startsWith(GEMMA_QUOTE)) return scanner.need(/<\|"\|>(.*?)<\|"\|>/sy);
  if (typeof wanted === 'string' && rest.startsWith(wanted) && /^[,\]}]/.test(rest.slice(wanted.length)))
    return scanner.skip(wanted.length);
  if (scanner.take(/\[/y)) return scanner.members(/\]/y, (index) => gemmaValue(scanner, memberOf(wanted, index)));
  if (!scanner.take(/\{/y)) return unquoted(scanner.need(/(?:[^,\]}]|,(?=\s))*/y), wanted);
  const entries = scanner.members(/\}/y, () => {
    const key = scanner.need(/([^:,{}]+):/y).replaceAll(GEMMA_QUOTE, '');
    return [key, gemmaValue(scanner, memberOf(wanted, key))];
  });
  return Object.fromEntries(entries);
}

/** Qwen3.5 puts each value between tags, on lines of its own. */
function taggedArguments(scanner: Scanner, wanted: unknown): unknown {
  const entries = [];
  while (!scanner.take(/\s*<\/function>/y)) {
    const key = scanner.need(/\s*<parameter=([^>]+)>/y);
    entries.push([key, unquoted(scanner.need(/\n?(.*?)\n?<\/parameter>/sy), memberOf(wanted, key))]);
  }
  return Object.fromEntries(entries);
}

/** LFM2 and OLMo 3 write a call as Python does. */
function keywordArguments(scanner: Scanner): unknown {
  const inner = scanner.bracketed().slice(1, -1);
  const members = inner.replace(KEYWORD, (token, key?: string) => (key ? `"${key}":` : token));
  return parseExactly(`{${members}}`, parsePython);
}

/** Llama says `parameters`, and older Mistral models add an `id`. */
function jsonCall(scanner: Scanner): [unknown, unknown] {
  const { name, ...others } = parseExactly(scanner.bracketed()) as Record<string, unknown>;
  const [key = '', ...more] = Object.keys(others).filter((own) => own !== 'id');
  return more.length === 0 && ['arguments', 'parameters'].includes(key) ? [name, others[key]] : refuse();
}

function nameAndArguments(scanner: Scanner, wanted: unknown): [unknown, unknown] {
  if (scanner.take(/(?=\{)/y) !== undefined) return jsonCall(scanner);
  if (scanner.take(/call:/y)) return [scanner.need(/[\w.:-]+/y), gemmaValue(scanner, wanted)];
  if (scanner.take(/<function=/y)) return [scanner.need(/([^>]+)>/y), taggedArguments(scanner, wanted)];
  const name = scanner.need(/([\w.-]+)(?:\[ARGS\])?(?=[({])/y);
  // Ministral writes the name, and then the arguments as JSON.
  return [name, scanner.rest.startsWith('(') ? keywordArguments(scanner) : parseExactly(scanner.bracketed())];
}

/** `wanted` settles what a form leaves open. */
function addCall(scanner: Scanner, calls: Call[], wanted: readonly Call[]): void {
  const [name, given] = nameAndArguments(scanner, wanted[calls.length]?.arguments);
  calls.push(typeof name === 'string' && isRecord(given) ? { name, arguments: given } : refuse());
}

/** The calls of a reply that is nothing but calls, and else none. */
export function callsIn(reply: string, wanted: readonly Call[] = []): Call[] {
  const [scanner, calls] = [new Scanner(reply), [] as Call[]];
  try {
    for (scanner.take(MARKS); scanner.rest !== ''; scanner.take(MARKS)) {
      if (scanner.take(/\[\s*/y)) scanner.members(/\s*\]/y, () => addCall(scanner, calls, wanted));
      else addCall(scanner, calls, wanted);
    }
    return calls;
  } catch {
    return [];
  }
}

/** The calls that stand among other words, up to the first that cannot be read. */
export function callsWithin(reply: string, wanted: readonly Call[] = []): Call[] {
  const [scanner, calls] = [new Scanner(reply), [] as Call[]];
  try {
    while (scanner.take(BEFORE_CALL) !== undefined) addCall(scanner, calls, wanted);
    return calls;
  } catch {
    return calls;
  }
}
