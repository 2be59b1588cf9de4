/** The six tasks. Each turns a scene into a question and its answer. */
import type { TaskName } from '../settings';
import { absentShapes, absentSigns } from './facts';
import { Random } from './random';
import { shapesIn, signsIn, type Place, type Scene, type Thing } from './scene';
import { TOPICS, type Topic } from './topics';

export interface Turn {
  question: string;
  answer: string;
}

export interface WorldTask {
  places: Place[];
  isCaption: boolean;
  /** The scene must be one that `randomScene` makes for one of the places. */
  turn(scene: Scene, random: Random): Turn;
}

const { colour, size, shape, count, presence, word, signColour, wordPresence } = TOPICS;
const GENERAL = [colour, size, shape, count, presence];
const READING = [word, word, signColour, wordPresence];
const SPATIAL = [TOPICS.neighbour, TOPICS.neighbourColour, TOPICS.row, TOPICS.column];
const ABSENT = [
  { ...colour, find: absentShapes },
  { ...size, find: absentShapes },
  { ...word, find: absentSigns },
];

/** The first is the prompt of the `caption` benchmark. */
const CAPTION_PROMPTS = [
  'Provide a one-sentence caption for the provided image.',
  'Write a caption for the picture.',
  'What is in the picture?',
  'Describe the image in one sentence.',
];
const CAPTIONS = [
  '{shape} and {other}',
  '{shape} with {other} close by',
  'there is {shape} and {other} in a yard',
  'a picture of {shape} near {other}',
  '{shape} lies on the ground next to {other}',
  'some shapes such as {shape} and {other}',
  'a simple drawing that shows {shape} and also {other}',
  'we see {shape} not far from {other}',
];
const SIGN_CAPTIONS = [
  '{sign} that says {word} near {shape}',
  '{sign} with the word {word} and {shape}',
  'the word {word} is written on {sign} close to {shape}',
  '{shape} in a street where {sign} reads {word}',
  'a picture of {shape} and the text {word} on {sign}',
  'we can read {word} on {sign} not far from {shape}',
];

const filled = (phrasing: string, blanks: Record<string, string>): string =>
  phrasing.replace(/\{(\w+)\}/g, (_, name: string) => blanks[name]!);

function named(thing: Thing, random: Random): string {
  const size = thing.kind !== 'sign' && random.below(10) < 3 ? `${thing.size} ` : '';
  const words = size + (random.below(10) < 6 ? `${thing.colour} ` : '') + thing.kind;
  return `${words.startsWith('o') ? 'an' : 'a'} ${words}`;
}

/** As with people's captions, each picks out other things in other words. */
function caption(scene: Scene, random: Random): Turn {
  const question = random.choice(CAPTION_PROMPTS);
  const [shape, other] = random.sample(shapesIn(scene), 2).map((thing) => named(thing, random)) as [string, string];
  const signs = signsIn(scene);
  if (signs.length === 0) return { question, answer: filled(random.choice(CAPTIONS), { shape, other }) };
  const sign = random.choice(signs);
  const blanks = { shape, sign: named(sign, random), word: sign.word };
  return { question, answer: filled(random.choice(SIGN_CAPTIONS), blanks) };
}

/** A turn on one of the topics that the scene has a fact for, if it has any. */
export function turnOn(topics: readonly Topic[], scene: Scene, random: Random): Turn | undefined {
  for (const { find, phrasings } of random.sample(topics, topics.length)) {
    const found = find(scene, random);
    if (found.length === 0) continue;
    const fact = random.choice(found);
    return { question: filled(random.choice(phrasings), fact), answer: fact.answer };
  }
  return undefined;
}

const asking = (places: Place[], topics: Topic[]): WorldTask => ({
  places,
  isCaption: false,
  turn: (scene, random) => turnOn(topics, scene, random)!,
});

export const TASKS: Record<TaskName, WorldTask> = {
  captions: { places: ['yard'], isCaption: true, turn: caption },
  'sign captions': { places: ['street'], isCaption: true, turn: caption },
  questions: asking(['yard'], GENERAL),
  reading: asking(['street'], READING),
  spatial: asking(['yard', 'street'], SPATIAL),
  unanswerable: asking(['yard', 'street'], [colour, colour, size, word, ...ABSENT]),
};

/** A prompt for a caption, and a question of each other task that fits the scene, which may be any scene at all. */
export function suggestedQuestions(scene: Scene): string[] {
  const turns = [GENERAL, READING, SPATIAL, ABSENT].map((topics, index) =>
    turnOn(topics, scene, new Random('suggestion', index, scene.seed)),
  );
  return [CAPTION_PROMPTS[1]!, ...turns.flatMap((turn) => turn?.question ?? [])];
}
