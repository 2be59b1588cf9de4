/** The training examples. A step's scenes follow from the seed, the task and the step, so all methods meet the same ones. */
import { range } from '../common/numbers';
import type { Example } from '../engine/gradients/learner';
import { BATCH_SCENES, type Settings, type TaskName } from './settings';
import { trainingScenes } from './world/gallery';
import { Random } from './world/random';
import type { Scene } from './world/scene';
import { TASKS, type Turn } from './world/tasks';

/** Replay stores so many exercises of each older task. */
const REPLAY_MEMORY = 50;
const IMPORTANCE_EXERCISES = 100;
const SIMILARITY_EXERCISES = 200;

/** A scene with one caption or two questions, which take about as many tokens. */
export interface Exercise {
  scene: Scene;
  turns: Turn[];
}

export function drawExercises(task: TaskName, count: number, random: Random): Exercise[] {
  const { places, isCaption, turn } = TASKS[task];
  return range(count).map(() => {
    const scene = random.choice(trainingScenes(random.choice(places)));
    return { scene, turns: range(isCaption ? 1 : 2).map(() => turn(scene, random)) };
  });
}

/** Gives each step's batch. Replay puts stored exercises of the `older` tasks in the place of new ones. */
export function batchesOf(
  { method, replay, seed }: Settings,
  task: TaskName,
  older: readonly TaskName[],
): (step: number) => Exercise[] {
  const kept = method === 'replay' ? older : [];
  const memory = kept.flatMap((old) => drawExercises(old, REPLAY_MEMORY, new Random(seed, 'memory', old)));
  const replayed = memory.length > 0 ? (replay * BATCH_SCENES) / 100 : 0;
  return (step) => {
    const random = new Random(seed, task, step);
    return [...drawExercises(task, BATCH_SCENES, random).slice(replayed), ...random.sample(memory, replayed)];
  };
}

export const importanceExercises = (task: TaskName): Exercise[] =>
  drawExercises(task, IMPORTANCE_EXERCISES, new Random('importance', task));

export const similarityExercises = (task: TaskName): Exercise[] =>
  drawExercises(task, SIMILARITY_EXERCISES, new Random('similarity', task));

/** The name by which a learner knows a scene's picture. */
export const imageOf = (scene: Scene): string => JSON.stringify(scene);

/** This is what the model's chat template makes of a question. */
export const promptOf = (question: string): string => `<image> ${question}\n`;

export function examplesIn({ scene, turns }: Exercise): Example[] {
  const image = imageOf(scene);
  return turns.map(({ question, answer }) => ({ image, context: promptOf(question), reply: ` ${answer}` }));
}
