/** A user's own row as one text, for a model that is asked without a chat template. */
import { jsonText } from '../../common/exact-json';
import { promptWords, questionPrompt } from '../protocol';
import type { Row } from '../row';
import { userTurn, type Asked } from './asked';
import { textOf } from './conversation';

export interface PlainPrompt {
  prompt: string;
  /** Between the prompt and its answer. */
  gap: string;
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

export function plainPromptOf(row: Row, asked: Asked, language: string | undefined): PlainPrompt {
  const { format, turns, tools, contexts, question } = asked;
  const isAlpaca = format === 'alpaca';
  const gap = format === 'question' ? ' ' : '';
  const earlier = turns.map((turn, index) => {
    const text = textOf(row, turn);
    if (turn.role === 'user') return isAlpaca ? alpacaTurn(text) : `${questionPrompt(text, language)} `;
    const isAnswer = turns[index - 1]?.role === 'user';
    return `${turn.role === 'assistant' && !isAnswer ? `${promptWords(language).answer} ` : ''}${text}\n\n`;
  });
  const before = (tools ? `Tools: ${jsonText(tools)}\n\n` : '') + earlier.join('');
  if (format === 'verbatim') return { prompt: before + userTurn(asked), gap };
  if (isAlpaca) {
    const opening = `${ALPACA_OPENING}${contexts.length > 0 ? ALPACA_INPUT : ''}${ALPACA_CLOSING}\n\n`;
    return { prompt: opening + before + alpacaTurn(question, contexts), gap, next: '\n### Instruction' };
  }
  const prompt = before + [...contexts, questionPrompt(question, language)].join('\n\n');
  return { prompt, gap, next: `\n${promptWords(language).question}` };
}
