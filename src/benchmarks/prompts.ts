/** From a question to its requests. Most benchmarks are made by `multipleChoice` or `writtenAnswer`. */
import { folded, withoutZeroDecimals } from '../common/spelling';
import type { Request } from '../requests/requests';
import type { MatchRule } from '../scoring/match';
import type { Target } from '../scoring/scores';
import type { Task } from '../study/study';
import type { Benchmark, Example, Item } from './benchmark';
import type { Row } from './row';

export const LETTERS = [...'ABCDEFGHIJKLMNOPQRSTUVWXYZ'];

const HARNESS_MAX_TOKENS = 256;

/** What every benchmark says of itself. By default, it takes no shots. */
export type Recipe = Omit<Benchmark, 'isGenerated' | 'defaultShots' | 'read'> &
  Partial<Pick<Benchmark, 'defaultShots'>>;

interface ChoiceRecipe extends Recipe {
  prompt(row: Row, language?: string): string;
  choices(row: Row, language?: string): string[];
  /** The index of the right choice. */
  gold(row: Row, choices: readonly string[]): number;
  /** Give `acc` where the harness defines no `acc_norm`. */
  metric?: 'acc';
  details?(row: Row): Pick<Example, 'header' | 'subject'>;
}

/** The model's answer is the choice that it finds likeliest after the prompt. */
export function multipleChoice({ prompt, choices, gold, metric, details, ...recipe }: ChoiceRecipe): Benchmark {
  function read(row: Row, { language }: Task): Example {
    const texts = choices(row, language);
    const right = gold(row, texts);
    return { ...choiceExample(prompt(row, language), texts, right, metric), ...details?.(row) };
  }
  return { defaultShots: () => 0, ...recipe, isGenerated: false, read };
}

export function choiceExample(prompt: string, choices: string[], gold: number, metric?: 'acc'): Example {
  return {
    requests: [{ kind: 'likelihood', context: prompt, continuations: choices.map((choice) => ` ${choice}`) }],
    target: { kind: 'choice', choices, gold, ...(metric && { metric }) },
    solved: { prompt, gap: ' ', answer: choices[gold]! },
  };
}

export interface WrittenQuestion extends Omit<Example, 'requests' | 'solved'> {
  prompt: string;
  stops: string[];
  /** The answer as a shot shows it. By default, it is the target's first. */
  shown?: string;
  /** The text between the prompt and the answer in a shot. */
  gap?: string;
  maxTokens?: number;
}

interface WrittenRecipe extends Recipe {
  ask(row: Row, task: Task, isChat: boolean): WrittenQuestion;
}

/** The model writes its answer, up to the first of the stop strings. */
export function writtenAnswer({ ask, ...recipe }: WrittenRecipe): Benchmark {
  function read(row: Row, task: Task, isChat: boolean): Example {
    const { prompt, stops, shown, gap = ' ', maxTokens = HARNESS_MAX_TOKENS, ...rest } = ask(row, task, isChat);
    return {
      requests: [{ kind: 'generation', context: prompt, stops, maxTokens: task.maxTokens ?? maxTokens }],
      solved: { prompt, gap, answer: shown ?? (rest.target.kind === 'text' ? rest.target.answers[0]! : '') },
      ...rest,
    };
  }
  return { defaultShots: () => 0, ...recipe, isGenerated: true, read };
}

/** Any of the answers is right, and `rule` says how a reply is compared with them. */
export function textTarget(answers: string[], rule: MatchRule, language = 'en'): Target {
  return { kind: 'text', answers, rule, language };
}

/** The harness's German tasks keep the English words. Only its Bulgarian fork translates them. */
export function promptWords(language: string | undefined): { question: string; answer: string } {
  return language === 'bg' ? { question: 'Въпрос:', answer: 'Отговор:' } : { question: 'Question:', answer: 'Answer:' };
}

export function questionPrompt(question: string, language: string | undefined): string {
  const words = promptWords(language);
  return `${words.question} ${question}\n${words.answer}`;
}

/** Alexandrov et al. run every German benchmark with five shots. */
export function paperShots(shots: number): Benchmark['defaultShots'] {
  return (language) => (language === 'de' ? 5 : shots);
}

/** The index of the label that the row has in `column`. */
export function goldByLabel(row: Row, column: string, labels: readonly string[]): number {
  const answer = row.text(column).trim();
  const gold = labels.findIndex((label) => folded(label) === folded(withoutZeroDecimals(answer)));
  if (gold < 0)
    row.fail(`the answer "${answer}" is not one of the ${labels.length} choices. Use one of ${labels.join(', ')}.`);
  return gold;
}

export function checkedChoices(row: Row, choices: string[]): string[] {
  if (choices.length < 2) row.fail(`a question needs at least two choices, and this has ${choices.length}. Add more.`);
  const empty = choices.findIndex((choice) => choice.trim() === '');
  if (empty >= 0) row.fail(`choice ${empty + 1} is empty. Fill it in, or remove it.`);
  return choices;
}

/** An example together with its shots. */
export interface Prompt {
  /** The text before each request's context. Items share it, so a result holds it once. */
  preamble: string;
  requests: Request[];
  isChat?: boolean;
  /** The chat template refused a system message. */
  lostHeader?: boolean;
}

export function plainPrompt({ header = '', requests }: Example, shots: readonly Example[]): Prompt {
  const solvedShots = shots.map(({ solved }) => `${solved.prompt}${solved.gap}${solved.answer}\n\n`);
  return { preamble: header + solvedShots.join(''), requests };
}

/** The item's requests as the model gets them. */
export function fullRequests(item: Pick<Item, 'preamble' | 'requests'>, preambles: readonly string[]): Request[] {
  return item.requests.map((request) =>
    'context' in request ? { ...request, context: preambles[item.preamble] + request.context } : request,
  );
}
