/** What can be asked about a scene. A scene may have no fact of a kind. */
import type { Random } from './random';
import { COLOURS, SHAPES, shapesIn, SIDE, signsIn, WORDS, type Scene, type Shape, type Thing } from './scene';

/** An answer, and the words that fill the blanks of the question. */
export type Fact = { answer: string } & Partial<Record<'shape' | 'colour' | 'word' | 'side', string>>;
export type Finder = (scene: Scene, random: Random) => Fact[];

const NUMBERS = 'zero one two three four five six seven eight nine'.split(' ');
const STEPS = { 'left of': [0, -1], 'right of': [0, 1], above: [-1, 0], below: [1, 0] } as const;

const rowOf = ({ cell }: Thing): number => Math.floor(cell / SIDE);
const columnOf = ({ cell }: Thing): number => cell % SIDE;

/** Those that no other among them is like in this respect. */
const singledOut = <T extends Thing>(things: T[], by: keyof T): T[] =>
  things.filter((thing) => things.every((other) => other === thing || other[by] !== thing[by]));

const alone = (scene: Scene): Shape[] => singledOut(shapesIn(scene), 'kind');
const absent = ({ things }: Scene): string[] => SHAPES.filter((shape) => things.every(({ kind }) => kind !== shape));
const oneOf = <T>(options: T[], random: Random): T[] => random.sample(options, Math.min(1, options.length));

const ofEachShape =
  (answerFor: (shape: Shape) => string): Finder =>
  (scene) =>
    alone(scene).map((shape) => ({ answer: answerFor(shape), shape: shape.kind }));

export const colours = ofEachShape(({ colour }) => colour);
export const sizes = ofEachShape(({ size }) => size);
export const rows = ofEachShape((shape) => ['top', 'middle', 'bottom'][rowOf(shape)]!);
export const columns = ofEachShape((shape) => ['left', 'middle', 'right'][columnOf(shape)]!);

export const shapes: Finder = ({ things }) =>
  singledOut(things, 'colour').flatMap(({ kind, colour }) => (kind === 'sign' ? [] : { answer: kind, colour }));

export const counts: Finder = (scene, random) => {
  const there = shapesIn(scene).map(({ colour }) => colour);
  return [random.choice(COLOURS), ...there].map((colour) => ({
    answer: NUMBERS[there.filter((other) => other === colour).length]!,
    colour,
  }));
};

export const presence: Finder = (scene, random) => [
  ...oneOf(shapesIn(scene), random).map(({ kind }) => ({ answer: 'yes', shape: kind })),
  ...oneOf(absent(scene), random).map((shape) => ({ answer: 'no', shape })),
];

/** A sign that a student left blank says nothing. */
export const words: Finder = (scene) =>
  singledOut(signsIn(scene), 'colour').flatMap(({ word, colour }) => (word ? { answer: word, colour } : []));

export const signColours: Finder = (scene) =>
  singledOut(signsIn(scene), 'word').flatMap(({ word, colour }) => (word ? { answer: colour, word } : []));

export const wordPresence: Finder = (scene, random) => {
  const there = signsIn(scene).flatMap(({ word }) => word || []);
  const others = WORDS.filter((word) => !there.includes(word));
  return there.flatMap((word) => [
    { answer: 'yes', word },
    { answer: 'no', word: random.choice(others) },
  ]);
};

const ofEachNeighbour =
  (asked: 'kind' | 'colour'): Finder =>
  (scene) =>
    alone(scene).flatMap((shape) =>
      Object.entries(STEPS).flatMap(([side, [down, across]]) =>
        scene.things
          .filter((other) => rowOf(other) === rowOf(shape) + down && columnOf(other) === columnOf(shape) + across)
          .map((other) => ({ answer: other[asked], side, shape: shape.kind })),
      ),
    );

export const neighbourKinds = ofEachNeighbour('kind');
export const neighbourColours = ofEachNeighbour('colour');

export const absentShapes: Finder = (scene) => absent(scene).map((shape) => ({ answer: 'unanswerable', shape }));

export const absentSigns: Finder = (scene) =>
  COLOURS.filter((colour) => signsIn(scene).every((sign) => sign.colour !== colour)).map((colour) => ({
    answer: 'unanswerable',
    colour,
  }));
