/** The further ways in which the rows of `question_answer` are scored when they are a trainer's eval file. */
import { canonicalJson } from '../../scoring/own/json-answer';
import type { Task } from '../../study/study';
import type { Benchmark, Example } from '../benchmark';
import type { Row } from '../row';
import { isConversation, textOf, turnsIn } from './conversation';
import { ownQuestions } from './question-answer';

/** Nobody writes a sentence of more words than this twice in the same way. */
const LONGEST_ANSWER = 8;

const ANY_TASK: Task = { name: '', benchmark: 'question_answer' };
const words = new Intl.Segmenter(undefined, { granularity: 'word' });

const referencesOf = ({ target }: Example): string[] => ('answers' in target ? target.answers : []);

const isJson = (reference: string): boolean => canonicalJson(reference) !== undefined;

function isShort(reference: string): boolean {
  const segments = [...words.segment(reference.slice(0, 100 * LONGEST_ANSWER))];
  return isJson(reference) || segments.filter(({ isWordLike }) => isWordLike).length <= LONGEST_ANSWER;
}

const having =
  (holds: (reference: string) => boolean) =>
  (rows: readonly Row[]): Row[] =>
    rows.filter((row) => {
      try {
        return referencesOf(ownQuestions.read(row, ANY_TASK, true)).some(holds);
      } catch {
        // The row stays, so that its fault is reported when it is read.
        return true;
      }
    });

const ofQuestions: Benchmark = { ...ownQuestions, isGuessed: false };

export const shortAnswer: Benchmark = { ...ofQuestions, title: 'Short answers only', regroup: having(isShort) };

/** Its requests are those of `question_answer`, so it takes no further work. */
export const validJson: Benchmark = {
  ...ofQuestions,
  title: 'Valid JSON',
  regroup: having(isJson),
  read: (...given) => ({ ...ownQuestions.read(...given), target: { kind: 'check', check: 'parses', answers: [] } }),
};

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
    const example = ownQuestions.read(row, task, isChat);
    const { answer } = example.solved;
    const trained = example.trained ?? [{ role: 'assistant', content: answer }];
    return { ...scoring(example, [answer]), trained, target: { kind: 'reply', answers: [answer.trim()] } };
  },
};

/** DPO does not lower the loss of the chosen reply. It makes that reply likelier than the rejected one. */
export const preference: Benchmark = {
  ...ofReplies,
  title: 'Chosen over rejected',
  layouts: [['chosen', 'rejected']],
  read(row, task, isChat) {
    const example = ownQuestions.read(row, task, isChat);
    const rejected = isConversation(row, 'rejected')
      ? textOf(row, turnsIn(row, 'rejected').at(-1)!)
      : row.text('rejected');
    const choices = [example.solved.answer, rejected];
    return { ...scoring(example, choices), trained: undefined, target: { kind: 'choice', choices, gold: 0 } };
  },
};
