/** The example on the front page: one recorded answer of the pictures lesson, at each stage since it was learned. */
import { reportOf } from '../report/report-of';
import type { Result } from '../result/result';
import { itemScores } from '../result/scores';
import { cutOf, CUTS, taskAt } from './cuts';

export interface Teaser {
  /** The path of the scene in the lesson's folder. */
  scene: string;
  question: string;
  /** The number of scenes that each score is over. */
  items: number;
  /** The first is the stage that learned the task, and its answer is word for word a reference. */
  stages: { lesson: string; answer: string; score: number }[];
}

const LESSONS: Record<string, string> = {
  captions: 'describe pictures',
  'sign captions': 'describe signs',
  questions: 'answer questions',
  reading: 'read signs',
  spatial: 'say what lies where',
};

/** An answer counts as wrong if it scores less than this share of the right one. */
const WRONG_SHARE = 0.05;

/** It shows the captions, so that it does not give away what the lesson asks the student to predict. */
export function teaserOf(recording: Result): Teaser {
  const result = cutOf(recording, CUTS.pictures.sequential!);
  const [task, { scores }] = [taskAt(result, 'captions'), reportOf(result)];
  const { items } = result.tasks[task]!;
  const first = result.study.stages.findIndex(({ learned }) => learned.includes('captions'));
  const [right, ...later] = itemScores(result)
    .slice(first)
    .map((row) => row[task]!);
  const item = items.findIndex(({ target }, at) => {
    const { text, score } = right![at]!;
    const isRight = target.kind === 'caption' && target.captions.includes(text!.trim());
    return isRight && later.every((row) => row[at]!.score < WRONG_SHARE * score && row[at]!.text!.trim() !== '');
  });
  if (item < 0)
    throw new Error('The pictures lesson has no caption that is first right and then wrong at every stage.');
  const stages = [right!, ...later].map((row, step) => ({
    lesson: LESSONS[result.study.stages[first + step]!.learned[0]!]!,
    answer: row[item]!.text!.trim(),
    score: scores[first + step]![task]!,
  }));
  return { scene: items[item]!.image!, question: items[item]!.question!, items: items.length, stages };
}
