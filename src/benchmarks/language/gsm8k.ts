/** GSM8K has no whole German translation, so German uses MGSM: 250 of the problems, with only their results. */
import { paperShots, promptWords, questionPrompt, textTarget, writtenAnswer, type WrittenQuestion } from '../prompts';
import type { Row } from '../row';

const END_TOKENS = ['</s>', '<|im_end|>'];
const MGSM_COLUMNS = ['question', 'answer_number'];
const RESULT_MARK = '#### ';

function askOriginal(row: Row, language: string | undefined): WrittenQuestion {
  const worked = row.text('answer');
  if (!worked.includes(RESULT_MARK))
    row.fail(`the answer has no result. End it with a line such as "${RESULT_MARK}18".`);
  const next = promptWords(language).question;
  const isFork = language === 'bg';
  return {
    prompt: questionPrompt(row.text('question'), language),
    stops: isFork ? ['\n\n', next, '</s>'] : [next, ...END_TOKENS],
    target: textTarget(worked.split(RESULT_MARK).slice(-1), isFork ? 'gsm8k-fork' : 'gsm8k', language),
    shown: worked,
  };
}

/** The prompt is that of the harness's task `mgsm_direct`. */
function askMgsm(row: Row, language: string | undefined): WrittenQuestion {
  const words = language === 'de' ? { question: 'Frage:', answer: 'Antwort:' } : promptWords(language);
  // The rows with a worked answer are MGSM's shots, whose questions bring their own first word.
  const opening = row.has('answer') ? '' : `${words.question} `;
  return {
    prompt: `${opening}${row.text('question')}\n${words.answer}`,
    stops: [words.question, ...END_TOKENS],
    target: textTarget([row.text('answer_number').trim()], 'mgsm', language),
    gap: '',
  };
}

export const gsm8k = writtenAnswer({
  title: 'GSM8K',
  layouts: [['question', 'answer'], MGSM_COLUMNS],
  unnamedColumns: MGSM_COLUMNS,
  sources: {
    en: { repository: 'openai/gsm8k', config: 'main', split: 'test', shotSplit: 'train' },
    de: { repository: 'juletxara/mgsm', config: 'de', split: 'test', shotSplit: 'train' },
    bg: { repository: 'INSAIT-Institute/GSM8k-bgeval', split: 'test' },
  },
  defaultShots: paperShots(8),
  // The Bulgarian fork draws from the test split with no row to spare, so an item that draws itself has one shot fewer.
  shotDraw: (language) => (language === 'bg' ? 'exact' : undefined),
  ask: (row, { language }) => (row.has('answer_number') ? askMgsm(row, language) : askOriginal(row, language)),
});
