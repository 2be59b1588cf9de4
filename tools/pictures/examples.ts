/**
 * npx tsx tools/pictures/examples.ts SCENES: what train_pictures.py trains on. It prints one line of JSON, and then each
 * scene's pixels as bytes.
 */
import { pipeline } from 'node:stream/promises';
import { range } from '../../src/common/numbers';
import { drawScene } from '../../src/playground/world/draw';
import { numberedScene } from '../../src/playground/world/gallery';
import { Random } from '../../src/playground/world/random';
import { CELL_PIXELS, COLOURS, PLACES, SHAPES, SIDE, SIZES, WORDS, type Scene } from '../../src/playground/world/scene';
import { TASKS, turnOn, type Turn } from '../../src/playground/world/tasks';
import { TOPICS } from '../../src/playground/world/topics';

/** About as many as the default run reads of each scene. */
const TURNS_A_SCENE = 32;
const TOKENIZER_SCENES = 2000;

/** Pretraining sees these, and never a question. */
const KEYWORDS: Record<keyof typeof TOPICS, string[]> = {
  colour: ['{shape} colour', 'colour of the {shape}', 'the colour that the {shape} has'],
  size: ['{shape} size', 'size of the {shape}'],
  shape: ['{colour} shape', 'shape of the {colour} thing', 'the shape that is {colour}'],
  count: ['{colour} count', 'number of {colour} shapes'],
  presence: ['any {shape}', '{shape} there'],
  word: ['{colour} sign word', 'word on the {colour} sign', 'text of the {colour} sign'],
  signColour: ['{word} sign colour', 'colour of the {word} sign'],
  wordPresence: ['any {word} sign', 'word {word} there'],
  neighbour: ['shape {side} the {shape}', 'thing {side} the {shape}'],
  neighbourColour: ['colour {side} the {shape}'],
  row: ['{shape} row', 'row of the {shape}'],
  column: ['{shape} column', 'column of the {shape}'],
};
const ASKED_TWICE = ['word', 'neighbour', 'neighbourColour'];
const LOOK_UPS = ([...Object.keys(KEYWORDS), ...ASKED_TWICE] as (keyof typeof TOPICS)[]).map((name) => ({
  find: TOPICS[name].find,
  phrasings: KEYWORDS[name],
}));

/** A keyword look-up, or now and then tags for the image. Never a sentence. */
function pretrainingTurn(scene: Scene, random: Random): Turn {
  if (random.below(100) < 88) return turnOn(LOOK_UPS, scene, random)!;
  const tags = random
    .sample(scene.things, 2)
    .map((thing) => `${thing.kind} ${thing.kind === 'sign' ? thing.word : thing.size} ${thing.colour}`);
  return { question: random.choice(['tags', 'image tags', 'caption tags for the image']), answer: tags.join(', ') };
}

/** What the tower learns to tell about each cell, with the values that each can have. */
const LABELS = Object.entries<readonly unknown[]>({
  kind: [undefined, 'sign', ...SHAPES],
  colour: [undefined, ...COLOURS],
  size: [undefined, ...SIZES],
  word: [undefined, ...WORDS],
  row: range(SIDE),
  column: range(SIDE),
  place: PLACES,
});

function labelsOf({ place, things }: Scene): number[][] {
  return range(SIDE * SIDE).map((cell) => {
    const thing = things.find((one) => one.cell === cell);
    const told: Record<string, unknown> = { ...thing, row: Math.floor(cell / SIDE), column: cell % SIDE, place };
    return LABELS.map(([name, values]) => values.indexOf(told[name]));
  });
}

const random = new Random('pretraining');
const pairOf = ({ question, answer }: Turn): string[] => [question, answer];

// These come from the training split, so the model meets none of the playground's test scenes.
const scenes = range(Number(process.argv[2])).map((at) => numberedScene('training', PLACES[at % PLACES.length]!, at));
const texts = [{ places: PLACES, turn: pretrainingTurn }, ...Object.values(TASKS)].flatMap(({ places, turn }) =>
  places.flatMap((place) =>
    range(TOKENIZER_SCENES).flatMap((at) => pairOf(turn(numberedScene('training', place, at), random))),
  ),
);
const examples = {
  side: SIDE,
  cell_pixels: CELL_PIXELS,
  texts,
  classes: LABELS.map(([, values]) => values.length),
  labels: scenes.map(labelsOf),
  turns: scenes.map((scene) => range(TURNS_A_SCENE).map(() => pairOf(pretrainingTurn(scene, random)))),
};

await pipeline(function* () {
  yield `${JSON.stringify(examples)}\n`;
  for (const scene of scenes) yield Buffer.from(drawScene(scene).data.buffer);
}, process.stdout);
