/** Finds the parts of the prompt in a user's own row, whichever columns hold them, and joins them. */
import { jsonText } from '../../common/exact-json';
import type { Task } from '../../study/study';
import type { Benchmark, Example, Turn } from '../benchmark';
import { promptWords, questionPrompt } from '../prompts';
import { isText, type Row } from '../row';
import { ANSWER, COMPLETION, CONTEXT, CONVERSATION, filled, INSTRUCTION, OUTPUT, QUESTION, SYSTEM } from './columns';
import { historyIn, isConversation, textOf, toolsIn, turnsIn } from './conversation';

export interface PromptParts {
  /** How a trainer would write the row without a chat template. */
  format: 'question' | 'alpaca' | 'verbatim';
  /** The system message and the earlier turns. */
  turns: Turn[];
  tools?: unknown[];
  /** Instructions and passages that belong to the question. */
  contexts: string[];
  question: string;
  /** The assistant's answer, where the row is a conversation that has it. */
  reply?: string;
  /** That answer's turn, and those after it. */
  trained?: Turn[];
}

/** A text of more characters than this does not turn up in a prompt by chance. */
const LONGEST_COINCIDENCE = 30;

function cellText(row: Row, column: string): string {
  const cell = row.cell(column);
  if (isText(cell)) return String(cell).trim();
  return Array.isArray(cell) && cell.every(isText) ? cell.join('\n\n') : jsonText(cell);
}

const textsIn = (row: Row, columns: readonly string[]): string[] => [
  ...new Set(filled(row, columns).map((column) => cellText(row, column))),
];

/** A rendered prompt holds a passage on its own line or after a label. A word within a sentence does not count. */
function holds(prompt: string, text: string): boolean {
  const pieces = prompt.split(text);
  return pieces.slice(0, -1).some((before) => text.length > LONGEST_COINCIDENCE || /(^|[\n:>\]"])\s*$/.test(before));
}

/** The question is the last turn of the user that the assistant answers, or that a column of its own answers. */
function inConversation(row: Row, columns: readonly string[], needsAnswer: boolean): PromptParts {
  const all = columns.flatMap((column) => turnsIn(row, column));
  const answered = all.findLastIndex(({ role }, index) => role === 'user' && all[index + 1]?.role === 'assistant');
  const hasOwnAnswer = all.at(-1)?.role === 'user' && (!needsAnswer || filled(row, [...ANSWER, ...OUTPUT]).length > 0);
  const last = hasOwnAnswer ? all.length - 1 : answered;
  if (last < 0)
    row.fail(`"${columns[0]}" has no turn of the user that the assistant answers. Add one, or remove the row.`);
  const reply = all[last + 1] && textOf(row, all[last + 1]!);
  if (reply?.trim() === '') row.fail("the assistant's last answer is empty. Fill it in, or remove the row.");
  const isHeld = (text: string): boolean => all.slice(0, last + 1).some(({ content }) => holds(content, text));
  const others = [...INSTRUCTION, ...CONTEXT].filter((name) => !columns.includes(name));
  const contexts = textsIn(row, others).filter((text) => !isHeld(text));
  const trained = reply === undefined ? undefined : all.slice(last + 1);
  return { format: 'question', turns: all.slice(0, last), contexts, question: all[last]!.content, reply, trained };
}

/** TRL splits a conversation into a `prompt` and a `completion`, or keeps it whole in `chosen`. */
function conversationColumns(row: Row): string[] {
  const whole = filled(row, CONVERSATION).find((column) => !row.has('question') || isConversation(row, column));
  if (whole) return [whole];
  const [opening, ending] = [QUESTION, COMPLETION].map((names) => names.find((name) => isConversation(row, name)));
  const isWhole = ending !== undefined && turnsIn(row, ending).some(({ role }) => role === 'user');
  return (isWhole ? [ending] : [opening, ending]).filter((column) => column !== undefined);
}

/** A "prompt" column that contains the question is the row as it was rendered for the model, so it is preferred. */
function questionColumn(row: Row): string {
  // An empty question is an error, so no other column may take its place.
  if (row.hasColumn('question') && !row.has('question')) return 'question';
  const [first = QUESTION.find((name) => row.hasColumn(name)) ?? 'question'] = filled(row, QUESTION);
  return row.has('prompt') && cellText(row, 'prompt').includes(cellText(row, first)) ? 'prompt' : first;
}

function inColumns(row: Row): PromptParts {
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
    turns: historyIn(row),
  };
}

export function promptPartsOf(row: Row, { needsAnswer = true } = {}): PromptParts {
  const columns = conversationColumns(row);
  const parts = columns.length > 0 ? inConversation(row, columns, needsAnswer) : inColumns(row);
  const system = textsIn(row, SYSTEM).filter((text) => !parts.turns.some(({ content }) => content.trim() === text));
  const opening = system.length > 0 ? [{ role: 'system', content: system.join('\n\n') }] : [];
  const turns = parts.turns.filter(({ role, content }) => role !== 'system' || content.trim() !== '');
  return { ...parts, turns: [...opening, ...turns], tools: toolsIn(row) };
}

/** The user's turn in a chat. Alpaca's input follows its instruction, and any other passage leads up to the question. */
export function userTurn({ format, contexts, question }: PromptParts): string {
  return (format === 'alpaca' ? [question, ...contexts] : [...contexts, question]).join('\n\n');
}

interface PlainText {
  prompt: string;
  /** What a base model writes when it goes on to a next question. */
  next?: string;
}

const ALPACA_OPENING = 'Below is an instruction that describes a task';
const ALPACA_INPUT = ', paired with an input that provides further context';
const ALPACA_CLOSING = '. Write a response that appropriately completes the request.';

function alpacaTurn(instruction: string, inputs: readonly string[] = []): string {
  const input = inputs.length > 0 ? `### Input:\n${inputs.join('\n\n')}\n\n` : '';
  return `### Instruction:\n${instruction}\n\n${input}### Response:\n`;
}

/** The row as one text, for a model that is asked without a chat template. */
export function plainTextOf(row: Row, parts: PromptParts, language: string | undefined): PlainText {
  const { format, turns, tools, contexts, question } = parts;
  const isAlpaca = format === 'alpaca';
  const earlier = turns.map((turn, index) => {
    const text = textOf(row, turn);
    if (turn.role === 'user') return isAlpaca ? alpacaTurn(text) : `${questionPrompt(text, language)} `;
    const isAnswer = turns[index - 1]?.role === 'user';
    return `${turn.role === 'assistant' && !isAnswer ? `${promptWords(language).answer} ` : ''}${text}\n\n`;
  });
  const before = (tools ? `Tools: ${jsonText(tools)}\n\n` : '') + earlier.join('');
  if (format === 'verbatim') return { prompt: before + userTurn(parts) };
  if (isAlpaca) {
    const opening = `${ALPACA_OPENING}${contexts.length > 0 ? ALPACA_INPUT : ''}${ALPACA_CLOSING}\n\n`;
    return { prompt: opening + before + alpacaTurn(question, contexts), next: '\n### Instruction' };
  }
  const prompt = before + [...contexts, questionPrompt(question, language)].join('\n\n');
  return { prompt, next: `\n${promptWords(language).question}` };
}

/** What the benchmarks that call `replyTo` have in common. */
export const ASKS_FOR_REPLIES: Omit<Benchmark, 'title' | 'layouts' | 'read'> = {
  isOwn: true,
  isChatted: true,
  isGuessed: false,
  sources: {},
  isGenerated: true,
  defaultShots: () => 0,
};

/** Asks for a reply of a few tokens, and whether it ended by itself. */
export function replyTo(
  row: Row,
  parts: PromptParts,
  { language }: Task,
  isChat: boolean,
  maxTokens: number,
): Omit<Example, 'target'> {
  const { prompt, next }: PlainText = isChat ? { prompt: userTurn(parts) } : plainTextOf(row, parts, language);
  return {
    requests: [{ kind: 'generation', context: prompt, stops: next ? [next] : [], maxTokens, reportsCut: true }],
    solved: { prompt, gap: ' ', answer: '' },
    question: parts.format === 'alpaca' ? userTurn(parts) : parts.question,
    turns: parts.turns,
    tools: parts.tools,
  };
}
