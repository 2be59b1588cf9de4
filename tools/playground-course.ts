/**
 * tsx tools/playground-course.ts FOLDER QUERY...
 *
 * Writes what these playground runs train on, for tools/reference/playground.py: the scenes' pixels, and each run's batches.
 */
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { range } from '../src/common/numbers';
import { batchesOf, importanceExercises, similarityExercises, type Exercise } from '../src/playground/course';
import { settingsIn, TASK_NAMES, watchedTasks } from '../src/playground/settings';
import { drawScene } from '../src/playground/world/draw';
import { trainingScenes } from '../src/playground/world/gallery';
import { Random } from '../src/playground/world/random';
import { PLACES } from '../src/playground/world/scene';

/** An adapter starts from fewer random numbers than this. */
const NOISE = 20_000;

const [folder, ...queries] = process.argv.slice(2) as [string, ...string[]];
const scenes = PLACES.flatMap(trainingScenes);
const numbered = (all: Exercise[]): object[] =>
  all.map(({ scene, turns }) => ({ scene: scenes.indexOf(scene), turns }));
const byTask = (exercisesOf: typeof importanceExercises): object =>
  Object.fromEntries(TASK_NAMES.map((task) => [task, numbered(exercisesOf(task))]));

const runs = queries.map((query) => {
  const settings = settingsIn(query);
  const random = new Random(settings.seed, 'adapter');
  const stages = settings.order.map((task, index) => {
    const older = watchedTasks({ ...settings, order: settings.order.slice(0, index) });
    return {
      task,
      older,
      batches: range(settings.steps)
        .map(batchesOf(settings, task, older))
        .map(numbered),
    };
  });
  return { query, ...settings, stages, noise: range(NOISE).map(() => random.between(-1, 1)) };
});

writeFileSync(join(folder, 'pixels.bin'), Buffer.concat(scenes.map((scene) => Buffer.from(drawScene(scene).data))));
writeFileSync(
  join(folder, 'course.json'),
  JSON.stringify({ runs, importance: byTask(importanceExercises), similarity: byTask(similarityExercises) }),
);
