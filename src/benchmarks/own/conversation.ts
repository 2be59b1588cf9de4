/** Reads the conversation in a row: the `messages` of OpenAI and TRL, or ShareGPT's turns. */
import { isRecord, jsonText } from '../../common/exact-json';
import { fieldOf } from '../../common/spelling';
import type { Turn } from '../benchmark';
import { isText, type Row } from '../row';

const EXAMPLE = '[{"role": "user", "content": "Hello"}, {"role": "assistant", "content": "Hi"}]';
const TURN_FIELD = /^(role|from|content|value)$/i;

const ROLES = new Map(
  Object.entries({
    system: ['system', 'developer'],
    user: ['user', 'human'],
    assistant: ['assistant', 'gpt', 'chatgpt', 'model', 'bot', 'function_call'],
    tool: ['tool', 'function', 'observation', 'function_response'],
  }).flatMap(([role, names]) => names.map((name) => [name, role] as const)),
);

const speakerOf = (message: unknown): unknown => fieldOf(message, 'role') ?? fieldOf(message, 'from');

export function isConversation(row: Row, column: string): boolean {
  const value = row.has(column) && row.isList(column) ? row.value(column) : undefined;
  return Array.isArray(value) && speakerOf(value[0]) !== undefined;
}

/** A chat template takes plain JSON, and not numbers that keep their spelling. */
const plainJson = <T>(value: T): T => JSON.parse(JSON.stringify(value)) as T;

function contentOf(row: Row, content: unknown, where: string): string {
  if (content === null || content === undefined) return '';
  if (isText(content)) return String(content);
  const isParts = Array.isArray(content) && content.every((part) => typeof fieldOf(part, 'type') === 'string');
  if (!isParts) return jsonText(content);
  const texts = content.flatMap((part) => {
    const [type, text] = [String(fieldOf(part, 'type')), fieldOf(part, 'text')];
    if (typeof text === 'string') return text;
    if (type.startsWith('image') && row.hasImage) return [];
    const mend = type.startsWith('image') ? 'Name its file in an "image" column.' : 'Keep only text.';
    return row.fail(`${where} has a part of the type "${type}". ${mend}`);
  });
  return texts.join('\n');
}

export function turnsIn(row: Row, column: string): Turn[] {
  const messages = row.value(column);
  if (!Array.isArray(messages) || !messages.every(isRecord)) {
    return row.fail(`"${column}" cannot be read. Write it as ${EXAMPLE}.`);
  }
  return messages.map((message, index) => {
    const where = `turn ${index + 1} of "${column}"`;
    const speaker = String(speakerOf(message) ?? '');
    const role =
      ROLES.get(speaker.trim().toLowerCase()) ??
      row.fail(`${where} has the role "${speaker}". Use "system", "user", "assistant" or "tool".`);
    // Parquet gives every message all fields, with null in those that it lacks.
    const others = Object.entries(message).filter(([key, value]) => value !== null && !TURN_FIELD.test(key));
    const content = contentOf(row, fieldOf(message, 'content') ?? fieldOf(message, 'value'), where);
    return { ...plainJson(Object.fromEntries(others)), role, content };
  });
}

/** The text of a turn. A call of a tool reads as its JSON, with `name` and `arguments`. */
export function textOf(row: Row, turn: Turn): string {
  const calls = fieldOf(turn, 'tool_calls');
  if (!Array.isArray(calls) || calls.length === 0) return turn.content;
  const written = calls.map((call) => {
    const called = fieldOf(call, 'function') ?? call;
    const given = fieldOf(called, 'arguments') ?? {};
    return { name: fieldOf(called, 'name') ?? null, arguments: row.with({ tool_calls: given }).value('tool_calls') };
  });
  return jsonText(written.length === 1 ? written[0] : written);
}

export function toolsIn(row: Row): unknown[] | undefined {
  if (!row.has('tools')) return undefined;
  const tools = row.value('tools');
  if (!Array.isArray(tools)) return row.fail('"tools" cannot be read. Write it as a list of JSON schemas.');
  return tools.length > 0 ? plainJson(tools) : undefined;
}

/** LLaMA-Factory keeps an Alpaca row's earlier turns as pairs. */
export function historyIn(row: Row): Turn[] {
  if (!row.has('history')) return [];
  if (isConversation(row, 'history')) return turnsIn(row, 'history');
  const pairs = row.value('history');
  const isPair = (pair: unknown): pair is unknown[] => Array.isArray(pair) && pair.length === 2 && pair.every(isText);
  if (!Array.isArray(pairs) || !pairs.every(isPair)) {
    return row.fail('"history" cannot be read. Write it as [["Hello", "Hi"]], or rename the column.');
  }
  return pairs.flatMap(([asked, said]) => [
    { role: 'user', content: String(asked) },
    { role: 'assistant', content: String(said) },
  ]);
}
