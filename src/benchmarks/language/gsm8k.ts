/** German has no whole translation. MGSM, 250 of the problems with only their final numbers, stands in. */
import type { Benchmark } from '../benchmark';
import { generatedExample, type Question } from '../generated';
import { paperShots, promptWords, questionPrompt } from '../protocol';
import type { Row } from '../row';

const END_TOKENS = ['</s>', '<|im_end|>'];
const MGSM_COLUMNS = ['question', 'answer_number'];
const RESULT_MARK = '#### ';

function readOriginal(row: Row, language: string | undefined): Question {
  const worked = row.text('answer');
  if (!worked.includes(RESULT_MARK))
    row.fail(`the answer has no result. End it with a line such as "${RESULT_MARK}18".`);
  const next = promptWords(language).question;
  const isFork = language === 'bg';
  return {
    prompt: questionPrompt(row.text('question'), language),
    stops: isFork ? ['\n\n', next, '</s>'] : [next, ...END_TOKENS],
    answers: [worked.split(RESULT_MARK).at(-1)!],
    rule: isFork ? 'gsm8k-fork' : 'gsm8k',
    shown: worked,
  };
}

/** As the harness's `mgsm_direct`. */
function readMgsm(row: Row, language: string | undefined): Question {
  const words = language === 'de' ? { question: 'Frage:', answer: 'Antwort:' } : promptWords(language);
  // The rows with a worked answer are MGSM's shots, whose questions bring their own first word.
  const opening = row.has('answer') ? '' : `${words.question} `;
  const result = row.text('answer_number').trim();
  return {
    prompt: `${opening}${row.text('question')}\n${words.answer}`,
    stops: [words.question, ...END_TOKENS],
    answers: [result],
    rule: 'mgsm',
    shown: result,
    gap: '',
  };
}

export const gsm8k: Benchmark = {
  title: 'GSM8K',
  layouts: [['question', 'answer'], MGSM_COLUMNS],
  unnamedColumns: MGSM_COLUMNS,
  sources: {
    en: { repository: 'openai/gsm8k', config: 'main', split: 'test', shotSplit: 'train' },
    de: { repository: 'juletxara/mgsm', config: 'de', split: 'test', shotSplit: 'train' },
    bg: { repository: 'INSAIT-Institute/GSM8k-bgeval', split: 'test' },
  },
  isGenerated: true,
  defaultShots: paperShots(8),
  // The fork draws from the test split with no row to spare, so an item that draws itself has one shot fewer.
  shotDraw: (language) => (language === 'bg' ? 'exact' : undefined),
  read: (row, task) => generatedExample((row.has('answer_number') ? readMgsm : readOriginal)(row, task.language), task),
};
