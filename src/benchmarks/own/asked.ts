/** All that a user's own row asks, whichever columns hold it. */
import { jsonText } from '../../common/exact-json';
import type { Turn } from '../benchmark';
import { isText, type Row } from '../row';
import { ANSWER, COMPLETION, CONTEXT, CONVERSATION, filled, INSTRUCTION, OUTPUT, QUESTION, SYSTEM } from './columns';
import { historyIn, isConversation, textOf, toolsIn, turnsIn } from './conversation';

export interface Asked {
  /** How a trainer would render it without a chat template. */
  format: 'question' | 'alpaca' | 'verbatim';
  /** The system message and the earlier turns. */
  turns: Turn[];
  tools?: unknown[];
  /** Instructions and passages that belong to the question. */
  contexts: string[];
  question: string;
  /** The assistant's answer, where the row is a conversation that has it. */
  reply?: string;
}

/** In characters. A longer text does not turn up in a prompt by chance. */
const LONGEST_WORDS = 30;

function cellText(row: Row, column: string): string {
  const cell = row.cell(column);
  if (isText(cell)) return String(cell).trim();
  return Array.isArray(cell) && cell.every(isText) ? cell.join('\n\n') : jsonText(cell);
}

const textsIn = (row: Row, columns: readonly string[]): string[] => [
  ...new Set(filled(row, columns).map((column) => cellText(row, column))),
];

/** The question is the last turn of the user that the assistant answers, or else the user's last. */
function inConversation(row: Row, columns: readonly string[]): Pick<Asked, 'turns' | 'question' | 'reply'> {
  const all = columns.flatMap((column) => turnsIn(row, column));
  const answered = all.findLastIndex(({ role }, index) => role === 'user' && all[index + 1]?.role === 'assistant');
  const hasOwnAnswer = all.at(-1)?.role === 'user' && hasAnswerColumn(row);
  const last = hasOwnAnswer ? all.length - 1 : answered;
  if (last < 0)
    row.fail(`"${columns[0]}" has no turn of the user that the assistant answers. Add one, or remove the row.`);
  const reply = all[last + 1] && textOf(row, all[last + 1]!);
  if (reply?.trim() === '') row.fail("the assistant's last answer is empty. Fill it in, or remove the row.");
  return { turns: all.slice(0, last), question: all[last]!.content, reply };
}

const hasAnswerColumn = (row: Row): boolean => filled(row, [...ANSWER, ...OUTPUT]).length > 0;

/** TRL splits a conversation into a `prompt` and a `completion`, or keeps it whole in `chosen`. */
function conversationColumns(row: Row): string[] {
  const whole = filled(row, CONVERSATION).find((column) => !row.has('question') || isConversation(row, column));
  if (whole) return [whole];
  const [opening, ending] = [QUESTION, COMPLETION].map((names) => names.find((name) => isConversation(row, name)));
  const isWhole = ending !== undefined && turnsIn(row, ending).some(({ role }) => role === 'user');
  return (isWhole ? [ending] : [opening, ending]).filter((column) => column !== undefined);
}

/** A rendered prompt sets a passage off, on its own line or after a label. A word of its own sentence is not that. */
function holds(prompt: string, text: string): boolean {
  const pieces = prompt.split(text);
  return pieces.slice(0, -1).some((before) => text.length > LONGEST_WORDS || /(^|[\n:>\]"])\s*$/.test(before));
}

/** A "prompt" that holds the question is the row as it was rendered for the model. */
function questionColumn(row: Row): string {
  // Nothing stands in for a question that was left empty.
  if (row.hasColumn('question') && !row.has('question')) return 'question';
  const [first = QUESTION.find((name) => row.hasColumn(name)) ?? 'question'] = filled(row, QUESTION);
  return row.has('prompt') && cellText(row, 'prompt').includes(cellText(row, first)) ? 'prompt' : first;
}

function inColumns(row: Row): Pick<Asked, 'format' | 'contexts' | 'question'> {
  const column = questionColumn(row);
  const typed = row.text(column);
  // A trainer's "text" is the whole row with its answer. Beside a question, a "query" is the SQL that answers it.
  const isPassage = row.has('text') && !cellText(row, 'text').includes(typed.trim());
  const others = [...INSTRUCTION, ...(isPassage ? ['text'] : []), ...CONTEXT, ...QUESTION].filter(
    (name) => name !== column && !(name === 'query' && row.has('question')),
  );
  const isVerbatim = column === 'prompt' && filled(row, COMPLETION).length > 0;
  const question = isVerbatim ? typed : typed.trim();
  // A prompt that a trainer rendered holds its passages already.
  const isHeld = (text: string): boolean =>
    text === '' || text === question || (column === 'prompt' && holds(question, text));
  return {
    format: isVerbatim ? 'verbatim' : column === 'instruction' ? 'alpaca' : 'question',
    contexts: textsIn(row, others).filter((text) => !isHeld(text)),
    question,
  };
}

const isSaid = ({ role, content }: Turn): boolean => role !== 'system' || content.trim() !== '';

export function askedIn(row: Row): Asked {
  const columns = conversationColumns(row);
  const asked = columns.length > 0 ? fromConversation(row, columns) : { ...inColumns(row), turns: historyIn(row) };
  const system = textsIn(row, SYSTEM).filter((text) => !asked.turns.some(({ content }) => content.trim() === text));
  const opening = system.length > 0 ? [{ role: 'system', content: system.join('\n\n') }] : [];
  return { ...asked, turns: [...opening, ...asked.turns.filter(isSaid)], tools: toolsIn(row) };
}

function fromConversation(row: Row, columns: readonly string[]): Asked {
  const said = inConversation(row, columns);
  const isHeld = (text: string): boolean =>
    holds(said.question, text) || said.turns.some(({ content }) => holds(content, text));
  const others = [...INSTRUCTION, ...CONTEXT].filter((name) => !columns.includes(name));
  return { ...said, format: 'question', contexts: textsIn(row, others).filter((text) => !isHeld(text)) };
}

/** The user's turn in a chat. Alpaca's input follows its instruction, and any other passage leads up to the question. */
export function userTurn({ format, contexts, question }: Asked): string {
  return (format === 'alpaca' ? [question, ...contexts] : [...contexts, question]).join('\n\n');
}
