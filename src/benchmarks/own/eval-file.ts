/** The further ways in which the rows of `question_answer` are scored when they are a trainer's eval file. */
import { commonPrefixLength } from '../../common/prefix';
import { fieldOf } from '../../common/spelling';
import { canonicalJson } from '../../scoring/own/json-answer';
import { callsIn } from '../../scoring/own/tool-calls';
import type { Task } from '../../study/study';
import type { Benchmark, Example } from '../benchmark';
import { UnscorableRow, type Row } from '../row';
import { CONVERSATION, QUESTION } from './columns';
import { isConversation } from './conversation';
import { ownQuestions } from './question-answer';

/** Nobody writes a sentence of more words than this twice in the same way. */
const LONGEST_ANSWER = 8;

const ANY_TASK: Task = { name: '', benchmark: 'question_answer' };
const words = new Intl.Segmenter(undefined, { granularity: 'word' });

const isJson = (reference: string): boolean => canonicalJson(reference) !== undefined;

function isShort(reference: string): boolean {
  const segments = [...words.segment(reference.slice(0, 100 * LONGEST_ANSWER))];
  return isJson(reference) || segments.filter(({ isWordLike }) => isWordLike).length <= LONGEST_ANSWER;
}

/** A row that is left out anyway has no references. Any other fault of a row is thrown, as it would be later. */
function referencesIn(row: Row): string[] {
  try {
    const { target } = ownQuestions.read(row, ANY_TASK, true);
    return 'answers' in target ? target.answers : [];
  } catch (error) {
    if (error instanceof UnscorableRow) return [];
    throw error;
  }
}

const having =
  (holds: (reference: string) => boolean) =>
  (rows: readonly Row[]): Row[] =>
    rows.filter((row) => referencesIn(row).some(holds));

export const scorableRows = having(() => true);

const ofQuestions: Benchmark = { ...ownQuestions, isGuessed: false };

export const shortAnswer: Benchmark = { ...ofQuestions, title: 'Short answers only', regroup: having(isShort) };

/** Its requests are those of `question_answer`, so it takes no further work. */
export const validJson: Benchmark = {
  ...ofQuestions,
  title: 'Valid JSON',
  regroup: having(isJson),
  read(...given) {
    const { target, ...example } = ownQuestions.read(...given);
    const isCall = 'answers' in target && target.answers.some((answer) => callsIn(answer).length > 0);
    return { ...example, target: { kind: 'check', check: isCall ? 'calls' : 'parses', answers: [] } };
  },
};

/** A trainer takes a completion as it stands, with or without a space before it. */
function asTrained(row: Row, task: Task, isChat: boolean): Example {
  const example = ownQuestions.read(row, task, isChat);
  if (!example.isVerbatim) return example;
  const { gap, answer } = ownQuestions.read(row, task, false).solved;
  return { ...example, solved: { ...example.solved, gap, answer } };
}

/** Turns the request for a reply into one for the likelihood of these replies. */
function scoring(example: Example, replies: readonly string[]): Example {
  const { prompt, gap } = example.solved;
  const continuations = replies.map((reply) => gap + reply);
  const request = { kind: 'likelihood', context: prompt, continuations, isReply: true, addsEos: true } as const;
  return { ...example, requests: [request] };
}

const ofReplies: Benchmark = { ...ofQuestions, isGenerated: false, imageFiles: undefined };

export const assistantLoss: Benchmark = {
  ...ofReplies,
  title: 'Loss on the assistant’s tokens',
  read(row, task, isChat) {
    const example = asTrained(row, task, isChat);
    const { answer } = example.solved;
    const trained = example.trained ?? [{ role: 'assistant', content: answer }];
    return { ...scoring(example, [answer]), trained, target: { kind: 'reply', answers: [answer.trim()] } };
  },
};

/** The row twice: with the chosen reply as its answer, and with the rejected one. */
function bothSides(row: Row): Row[] {
  // LLaMA-Factory writes a reply as a single turn.
  const sides = ['chosen', 'rejected'].map(
    (column) => fieldOf(row.cell(column), 'value') ?? fieldOf(row.cell(column), 'content') ?? row.cell(column),
  );
  const [chosen, rejected] = sides;
  const hasPrompt = [...QUESTION, ...CONVERSATION].some((column) => row.has(column));
  if (hasPrompt || typeof chosen !== 'string' || typeof rejected !== 'string' || isConversation(row, 'chosen'))
    return sides.map((side) => row.with({ chosen: side }));
  // As in TRL, the prompt is then what the two texts share.
  const prompt = chosen.slice(0, commonPrefixLength(chosen, rejected)).replace(/ ?\S*$/, '');
  return [chosen, rejected].map((side) => row.with({ prompt, chosen: side.slice(prompt.length) }));
}

/** DPO does not lower the loss of the chosen reply. It makes that reply likelier than the rejected one. */
export const preference: Benchmark = {
  ...ofReplies,
  title: 'Chosen over rejected',
  layouts: [['chosen', 'rejected']],
  read(row, task, isChat) {
    const examples = bothSides(row).map((side) => asTrained(side, task, isChat));
    const choices = examples.map(({ solved }) => solved.answer);
    if (choices[0] === choices[1]) row.leaveOut('its chosen and its rejected reply are the same.');
    return { ...scoring(examples[0]!, choices), trained: undefined, target: { kind: 'choice', choices, gold: 0 } };
  },
};
