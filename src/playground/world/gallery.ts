/** The scenes that every run trains on, and those that it is tested on. */
import { InputError } from '../../common/errors';
import { range } from '../../common/numbers';
import { Random } from './random';
import { PLACES, randomScene, type Place, type Scene } from './scene';

const TRAINING_SCENES = 500;
const TEST_SCENES = 200;

export type Split = 'training' | 'test';

/** A scene's things alone decide its split, so no training scene can have the things of a test scene. */
function splitOf({ things }: Scene): Split {
  const names = things.map((it) => `${it.cell} ${it.kind} ${it.colour} ${it.kind === 'sign' ? it.word : it.size}`);
  return new Random(...names.sort()).choice(['training', 'test']);
}

/** Each split has a scene of each place for every number. */
export function numberedScene(split: Split, place: Place, number: number): Scene {
  const random = new Random(split, place, number);
  for (;;) {
    const scene = randomScene(place, random);
    if (splitOf(scene) === split) return scene;
  }
}

const training: Partial<Record<Place, Scene[]>> = {};

export function trainingScenes(place: Place): Scene[] {
  return (training[place] ??= range(TRAINING_SCENES).map((number) => numberedScene('training', place, number)));
}

/** The test scenes by the names that rows give their images. The places take turns. */
export const TEST_IMAGES: ReadonlyMap<string, { place: Place; number: number }> = new Map(
  range(TEST_SCENES).flatMap((number) =>
    PLACES.map((place) => [`scenes/${place}-${String(number).padStart(3, '0')}.png`, { place, number }] as const),
  ),
);

export function sceneNamed(image: string): Scene {
  const found = TEST_IMAGES.get(image);
  if (!found) throw new InputError(`${image}: the playground has no such scene. Copy the name from one of its items.`);
  return numberedScene('test', found.place, found.number);
}
