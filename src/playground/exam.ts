/** Puts a run's test items to a model, and scores its answers as a result would. */
import { fullRequests } from '../benchmarks/prompts';
import { mean } from '../common/numbers';
import type { GenerationRequest } from '../engine/text/generation';
import type { ItemScore } from '../metrics/cell';
import type { Response } from '../requests/requests';
import { scoreCell } from '../result/scores';
import { answerOf } from '../tasks/probes';
import type { TaskItems } from '../tasks/record';
import type { Pupil } from './pupil';
import type { TaskName } from './settings';
import type { Model } from './training';
import type { Sample } from './view';
import { sceneNamed } from './world/gallery';

const SAMPLES_A_TASK = 2;

/** One task's part of a sitting. */
export interface Paper {
  /** One for each item. */
  responses: Response[];
  marks: ItemScore[];
  score: number;
}

/** The `earlier` answers serve as drafts, since most have not changed. */
export async function sitExam(
  pupil: Pupil,
  tasks: readonly TaskItems[],
  model: Model,
  earlier?: Paper[],
): Promise<Paper[]> {
  const askings = tasks.flatMap(({ items, preambles }, task) =>
    items.map((item, place) => {
      const [scene, draft] = [sceneNamed(item.image!), earlier?.[task]!.responses[place]];
      const request = { ...fullRequests(item, preambles)[0], draft } as GenerationRequest;
      return { scene, request, factors: model(scene, item.question!).factors };
    }),
  );
  const all = await pupil.answer(askings);
  return tasks.map((task) => {
    const responses = all.splice(0, task.items.length);
    const marks = scoreCell(
      task,
      responses.map((response) => [response]),
    ) as ItemScore[];
    return { responses, marks, score: mean(marks.map(({ score }) => score)) };
  });
}

export function samplesOf(task: TaskName, { items }: TaskItems, now: Paper, whenLearned?: Paper): Sample[] {
  return items.slice(0, SAMPLES_A_TASK).map((item, place) => ({
    task,
    scene: sceneNamed(item.image!),
    question: item.question!,
    expected: answerOf(item)!,
    answer: now.marks[place]!.text!,
    score: now.marks[place]!.score,
    whenLearned: whenLearned?.marks[place]!.text,
  }));
}
