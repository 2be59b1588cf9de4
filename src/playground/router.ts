/** Picks the task whose training questions are most like a question, by its words and its scene's ground. */
import { mean } from '../common/numbers';
import { bestOf } from '../metrics/continual';
import { drawExercises } from './course';
import type { TaskName } from './settings';
import { Random } from './world/random';
import type { Scene } from './world/scene';

const EXERCISES = 200;
/** The overlap is raised to this power, so that a few close questions outweigh many loose ones. */
const SHARPNESS = 16;

const cluesIn = ({ place }: Scene, question: string): string[] => [
  `in a ${place}`,
  ...new Set(question.toLowerCase().match(/\p{L}+/gu)),
];

/** The share of the two questions' clues that both have. */
function overlap(clues: readonly string[], known: ReadonlySet<string>): number {
  let shared = 0;
  for (const clue of clues) if (known.has(clue)) shared++;
  return shared / (clues.length + known.size - shared);
}

export function routerAmong(tasks: readonly TaskName[]): (scene: Scene, question: string) => TaskName {
  const stored = tasks.map((task) => {
    const exercises = drawExercises(task, EXERCISES, new Random('router', task));
    return exercises.flatMap(({ scene, turns }) => turns.map(({ question }) => new Set(cluesIn(scene, question))));
  });
  const chosen = new Map<string, TaskName>();
  return (scene, question) => {
    const [clues, key] = [cluesIn(scene, question), scene.place + question];
    if (!chosen.has(key)) {
      const likeness = stored.map((own) => mean(own.map((known) => overlap(clues, known) ** SHARPNESS)));
      chosen.set(key, tasks[bestOf([...tasks.keys()], (task) => likeness[task]!)!]!);
    }
    return chosen.get(key)!;
  };
}
