/** What all benchmarks with a written answer share. */
import type { MatchRule } from '../scoring/match';
import type { Task } from '../study/study';
import type { Example } from './benchmark';
import { questionPrompt } from './protocol';

const HARNESS_MAX_TOKENS = 256;

export interface Question {
  prompt: string;
  stops: string[];
  /** Any of these is right. */
  answers: string[];
  rule: MatchRule;
  /** The answer as a shot shows it. */
  shown: string;
  /** Between the prompt and the answer in a shot. */
  gap?: string;
  maxTokens?: number;
}

/** A chat model ends its own turn; a base model goes on to the next question. */
export function askingOf(question: string, task: Task, isChat: boolean): Pick<Question, 'prompt' | 'stops'> {
  return isChat ? { prompt: question, stops: [] } : { prompt: questionPrompt(question, task.language), stops: ['\n'] };
}

export function generatedExample(question: Question, task: Task): Example {
  const { prompt, stops, answers, rule, shown, gap = ' ', maxTokens = HARNESS_MAX_TOKENS } = question;
  return {
    requests: [{ kind: 'generation', context: prompt, stops, maxTokens: task.maxTokens ?? maxTokens }],
    target: { kind: 'text', answers, rule, language: task.language ?? 'en' },
    solved: { prompt, gap, answer: shown },
  };
}
