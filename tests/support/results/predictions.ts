import { range } from '../../../src/common/numbers';
import { scratch } from '../paths';
import { write } from '../studies';

export const jsonLines = (rows: object[]) => rows.map((row) => JSON.stringify(row)).join('\n');

const IDS = range(20);
const ANNOTATIONS = {
  textvqa: {
    data: IDS.map((id) => ({
      question_id: id,
      image_id: `i${id}`,
      question: 'What?',
      question_tokens: ['what'],
      answers: Array(10).fill('kettle'),
    })),
  },
  gqa: Object.fromEntries(IDS.map((id) => [id, { imageId: `n${id}`, question: 'What?', answer: 'kettle' }])),
  vqav2: {
    annotations: IDS.map((id) => ({
      question_id: id,
      image_id: id,
      multiple_choice_answer: 'kettle',
      answers: Array(10).fill({ answer: 'kettle' }),
    })),
  },
};

/** LLaVA-style files with these scores, by stage and task, beside official annotations under names that tell nothing. */
export function predictionsFolder(scores: Record<string, Record<string, number>>) {
  const folder = scratch();
  Object.values(ANNOTATIONS).forEach((annotations, index) => write(`annotations${index}.json`, annotations, folder));
  for (const [stage, byTask] of Object.entries(scores)) {
    for (const [task, percent] of Object.entries(byTask)) {
      write(
        `${stage}-${task}.jsonl`,
        jsonLines(IDS.map((id) => ({ question_id: id, prompt: 'What?', text: id < percent / 5 ? 'Kettle' : 'Pot' }))),
        folder,
      );
    }
  }
  return folder;
}

/** A_t is 80, 72.5 and 65, and F_t is −5 and 20. */
export const THREE_BY_THREE = {
  1: { textvqa: 80 },
  2: { textvqa: 85, gqa: 60 },
  3: { textvqa: 55, gqa: 50, vqav2: 90 },
};
