/** The benchmarks in which ten people answered each question. */
import { VQA_SCORERS, vqaTitle, type VqaScorer } from '../../scoring/vqa';
import type { Row } from '../row';
import { cocoFiles, imageBenchmark, imageOf, lmmsSplits, SHORT_ANSWER, textsIn, type ImageRecipe } from './vision';

/** `usual` is the scorer of a task that names none. */
function answeredByTen(usual: VqaScorer): Pick<ImageRecipe, 'layouts' | 'scorers' | 'takesQuestions' | 'ask'> {
  return {
    layouts: [
      ['question_id', 'answers'],
      ['question', 'answers'],
    ],
    scorers: Object.fromEntries([usual, ...VQA_SCORERS].map((name) => [name, vqaTitle(name)])),
    takesQuestions: true,
    ask(row, task) {
      const scorer = VQA_SCORERS.find((name) => name === task.scorer) ?? usual;
      return {
        id: row.firstOf('question_id'),
        target: { kind: 'vqa', answers: textsIn(row, 'answers', 'answer'), scorer },
      };
    },
  };
}

export const vqav2 = imageBenchmark({
  ...answeredByTen('vqa_always'),
  title: 'VQA v2',
  splits: lmmsSplits('vqav2_val', 'VQAv2', 'validation'),
  filesOfId: cocoFiles,
  recognises: (row) => row.has('multiple_choice_answer'),
  prompt: (question) => question + SHORT_ANSWER,
  maxTokens: 16,
});

/** Python's `capitalize`, which also lowers every other letter. */
function capitalize(text: string): string {
  const [first = ''] = text;
  return first.toUpperCase() + text.slice(first.length).toLowerCase();
}

const evalAi = answeredByTen('evalai');

/** The prompt leaves out the OCR tokens, as lmms-eval does by default. */
export const textvqa = imageBenchmark({
  ...evalAi,
  title: 'TextVQA',
  splits: lmmsSplits('textvqa_val', 'textvqa', 'validation'),
  recognises: (row) => row.has('question_tokens') || row.has('ocr_tokens'),
  prompt: (question) => capitalize(question) + SHORT_ANSWER,
  maxTokens: 64,
});

const MAY_DECLINE = "\nWhen the provided information is insufficient, respond with 'Unanswerable'.";

/** Each image has one question, and on the Hub the question's id is the image's name. */
function vizWizImage(row: Row): string | undefined {
  const id = row.firstOf('question_id');
  return id?.startsWith('VizWiz_') && !row.has('image') ? id.replace(/(\.jpg)?$/, '.jpg') : imageOf(row);
}

export const vizwiz = imageBenchmark({
  ...evalAi,
  title: 'VizWiz',
  layouts: [...evalAi.layouts, ['image', 'answers']],
  splits: lmmsSplits('vizwiz_vqa_val', 'VizWiz-VQA', 'val'),
  recognises: (row) => row.has('answerable') || /^VizWiz_/.test(vizWizImage(row) ?? ''),
  prompt: (question) => capitalize(question) + MAY_DECLINE + SHORT_ANSWER,
  maxTokens: 64,
  ask(row, task) {
    const image = vizWizImage(row);
    return { ...evalAi.ask(row, task), id: row.firstOf('question_id', 'id') ?? image, image };
  },
});
