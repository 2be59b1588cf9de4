/** The items that a run is scored on. Stored results name these files, so their rows and pixels must never change. */
import { range } from '../../common/numbers';
import type { Task } from '../../study/study';
import type { TaskName } from '../settings';
import { sceneNamed, TEST_IMAGES } from './gallery';
import { Random } from './random';
import { TASKS } from './tasks';

const CAPTIONED = 40;
const QUESTIONS = 100;
const REFERENCES = 5;

export type TestRow = { image: string; caption: string[] } | { image: string; question: string; answer: string };

export const fileOf = (name: TaskName): string => `${name.replace(' ', '-')}.jsonl`;

export function studyTask(name: TaskName): Task {
  const data = `ebbline:playground/${fileOf(name)}`;
  return TASKS[name].isCaption
    ? { name, benchmark: 'caption', limit: CAPTIONED, maxTokens: 20, data }
    : { name, benchmark: 'question_answer', maxTokens: 4, data };
}

/** CIDEr weighs words by the references of all rows, so a caption task has more rows than are captioned. */
export function testRows(name: TaskName): TestRow[] {
  const { places, isCaption, turn } = TASKS[name];
  const images = [...TEST_IMAGES].flatMap(([image, { place }]) => (places.includes(place) ? image : []));
  return images.slice(0, isCaption ? undefined : QUESTIONS).map((image) => {
    const [scene, random] = [sceneNamed(image), new Random(name, image)];
    return isCaption
      ? { image, caption: range(REFERENCES).map(() => turn(scene, random).answer) }
      : { image, ...turn(scene, random) };
  });
}
