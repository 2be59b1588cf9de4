/** Picks the task that a question most likely belongs to, by naive Bayes on its words and its scene's ground. */
import { sum } from '../common/numbers';
import { bestOf } from '../metrics/continual';
import { drawExercises } from './course';
import type { TaskName } from './settings';
import { Random } from './world/random';
import type { Scene } from './world/scene';

const EXERCISES = 200;
/** A clue that a task never had counts as if it had this share of one. */
const UNSEEN = 0.1;

/** Pairs of words count too, since the tasks ask about the same things in much the same words. */
function cluesIn({ place }: Scene, question: string): string[] {
  const words = question.toLowerCase().match(/\p{L}+|[.?]/gu) ?? [];
  return [`in a ${place}`, ...new Set(words.flatMap((word, at) => [word, `${words[at - 1] ?? ''} ${word}`]))];
}

function likelihoodOf(task: TaskName): (clues: readonly string[]) => number {
  const exercises = drawExercises(task, EXERCISES, new Random('router', task));
  const all = exercises.flatMap(({ scene, turns }) => turns.map(({ question }) => cluesIn(scene, question)));
  const counts = new Map<string, number>();
  for (const clue of all.flat()) counts.set(clue, (counts.get(clue) ?? 0) + 1);
  return (clues) =>
    sum(clues.map((clue) => Math.log(counts.has(clue) ? counts.get(clue)! / all.length : UNSEEN / EXERCISES)));
}

export function routerAmong(tasks: readonly TaskName[]): (scene: Scene, question: string) => TaskName {
  const known = tasks.map((task) => ({ task, likelihood: likelihoodOf(task) }));
  return (scene, question) => {
    const clues = cluesIn(scene, question);
    return bestOf(known, ({ likelihood }) => likelihood(clues))!.task;
  };
}
