import { createHash } from 'node:crypto';
import { inflateSync } from 'node:zlib';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { range } from '../../src/common/numbers';
import { readText } from '../../src/data/files';
import { decodeImage } from '../../src/engine/images/decode';
import { cropped } from '../../src/engine/images/picture';
import { TASK_NAMES } from '../../src/playground/settings';
import { drawScene } from '../../src/playground/world/draw';
import { sceneNamed, TEST_IMAGES, trainingScenes } from '../../src/playground/world/gallery';
import { Random } from '../../src/playground/world/random';
import { COLOURS, PLACES, randomScene, SHAPES, SIZES, WORDS, type Scene } from '../../src/playground/world/scene';
import { suggestedQuestions, TASKS } from '../../src/playground/world/tasks';
import { studyTask, testRows } from '../../src/playground/world/test-set';
import { LESSONS } from '../support/lessons';
import { ranHere } from '../support/results/results';
import { readJson } from '../support/studies';
import { lessonFiles, sourcesAt } from '../support/tasks';

const lesson = readJson(`${LESSONS}/pictures/study.json`);

/** Works from the question's words alone. If they pick out several things, it gives no answer. */
function answerTo(question: string, { things }: Scene) {
  const text = question.toLowerCase();
  const named = (options: readonly string[]) => text.match(/\w+/g).find((word) => options.includes(word));
  const about = (found, tell) =>
    found.length === 0 ? 'unanswerable' : found.length === 1 ? tell(found[0]) : undefined;
  const yesIf = (found) => (found.length > 0 ? 'yes' : 'no');
  const [kind, colour] = [named(SHAPES), named(COLOURS)];
  if (/sign|word/.test(text)) {
    const signs = things.filter((thing) => thing.kind === 'sign');
    const word = /(?:word|says?) (\w+)(?: have)?[?.]$/.exec(text)?.[1] ?? /(\w+) sign\?$/.exec(text)?.[1];
    const saying = signs.filter((sign) => sign.word === word);
    if (/^(is|does|can) /.test(text)) return yesIf(saying);
    if (/colour/.test(text)) return about(saying, (sign) => sign.colour);
    return about(
      signs.filter((sign) => sign.colour === colour),
      (sign) => sign.word,
    );
  }
  if (colour) {
    const painted = things.filter((thing) => thing.colour === colour);
    if (!/shapes/.test(text)) return about(painted, (thing) => thing.kind);
    return ['zero', 'one', 'two', 'three', 'four', 'five'][painted.filter((thing) => thing.kind !== 'sign').length];
  }
  const found = things.filter((thing) => thing.kind === kind);
  if (/ (a|any) /.test(text)) return yesIf(found);
  return about(found, ({ cell, size, colour }) => {
    const step = { left: -1, right: 1, above: -3, below: 3 }[named(['left', 'right', 'above', 'below'])];
    const wraps = (step === -1 && cell % 3 === 0) || (step === 1 && cell % 3 === 2);
    if (step)
      return things.find((other) => !wraps && other.cell === cell + step)?.[/colour/.test(text) ? 'colour' : 'kind'];
    if (/row|high/.test(text)) return cell < 3 ? 'top' : cell < 6 ? 'middle' : 'bottom';
    if (/column|side/.test(text)) return ['left', 'middle', 'right'][cell % 3];
    return /size|big/.test(text) ? size : colour;
  });
}

/** It must name two different things that are there, and a sign must have the word that it gives. */
function isTrueOf(caption: string, { things }: Scene) {
  const [, word] = /(?:says|word|reads?|text) (\w+)/.exec(caption) ?? [];
  const mention = new RegExp(`\\ban? (?:(big|small) )?(?:(${COLOURS.join('|')}) )?(sign|${SHAPES.join('|')})\\b`, 'g');
  const [first = [], second = []] = Array.from(caption.matchAll(mention), ([, size, colour, kind]) =>
    things.filter(
      (thing) =>
        thing.kind === kind &&
        (size ?? thing.size) === thing.size &&
        (colour ?? thing.colour) === thing.colour &&
        (kind !== 'sign' || thing.word === word),
    ),
  );
  return first.some((one) => second.some((other) => one !== other));
}

/** Whatever a student can build. */
const builtScenes = fc.record({
  place: fc.constantFrom(...PLACES),
  seed: fc.nat(),
  things: fc.uniqueArray(
    fc
      .tuple(
        fc.record({ cell: fc.nat(8), colour: fc.constantFrom(...COLOURS) }),
        fc.oneof(
          fc.record({ kind: fc.constantFrom(...SHAPES), size: fc.constantFrom(...SIZES) }),
          fc.record({
            kind: fc.constant('sign'),
            word: fc.oneof(fc.constantFrom('', 'wwww', ...WORDS), fc.stringMatching(/^[a-z0-9]{1,4}$/)),
          }),
        ),
      )
      .map(([where, what]) => ({ ...where, ...what })),
    { selector: ({ cell }) => cell, maxLength: 9 },
  ),
});

describe.each(TASK_NAMES)('the task %s', (name) => {
  const { places, isCaption, turn } = TASKS[name];

  test('says only what is true of its scenes', () => {
    const property = fc.property(fc.constantFrom(...places), fc.nat(), (place, seed) => {
      const random = new Random(seed);
      const scene = randomScene(place, random);
      const { question, answer } = turn(scene, random);
      if (isCaption) expect(isTrueOf(answer, scene), answer).toBe(true);
      else expect(answer, question).toBe(answerTo(question, scene));
    });
    fc.assert(property, { seed: 1, numRuns: 500 });
  });

  test("is the lesson's task on as many other rows, each true of the scene that it names", async () => {
    const [ours, theirs] = [studyTask(name), lesson.tasks.find((task) => task.name === name)];
    expect({ ...ours, data: theirs.data }).toEqual(theirs);
    const rowsOf = async ({ data }) =>
      (await readText(await lessonFiles.file(data)))
        .trim()
        .split('\n')
        .map((line) => JSON.parse(line));
    const layout = ({ image, caption }) => [image, caption?.length];
    const rows = await rowsOf(ours);
    expect(rows.map(layout)).toEqual((await rowsOf(theirs)).map(layout));
    for (const { image, caption, question, answer } of rows) {
      if (isCaption) expect(caption.filter((one) => !isTrueOf(one, sceneNamed(image)))).toEqual([]);
      else expect(answer, question).toBe(answerTo(question, sceneNamed(image)));
    }
  });
});

test('the questions that are suggested for any scene differ, and each has one answer', () => {
  const property = fc.property(builtScenes, (scene) => {
    const [, ...questions] = suggestedQuestions(scene);
    expect(new Set(questions).size).toBe(questions.length);
    expect(questions.length).toBeGreaterThan(0);
    for (const question of questions) expect(answerTo(question, scene), question).toBeTruthy();
  });
  fc.assert(property, { seed: 1, numRuns: 300, examples: [[{ place: 'yard', things: [], seed: 0 }]] });
});

test('no training scene has the things of a test scene', () => {
  const contentOf = ({ things }: Scene) => JSON.stringify(things.toSorted((one, other) => one.cell - other.cell));
  const training = new Set(PLACES.flatMap(trainingScenes).map(contentOf));
  expect(training.size).toBeGreaterThan(990);
  expect([...TEST_IMAGES.keys()].filter((image) => training.has(contentOf(sceneNamed(image))))).toEqual([]);
});

describe('a drawing', () => {
  test('changes only around the cell of a thing that is taken away', () => {
    const property = fc.property(
      builtScenes.filter(({ things }) => things.length > 0),
      (scene) => {
        const [{ cell }, ...others] = scene.things;
        const [before, after] = [drawScene(scene).data, drawScene({ ...scene, things: others }).data];
        const [x, y] = [(cell % 3) * 48 + 24, Math.floor(cell / 3) * 48 + 24];
        const changed = range(144 * 144).filter((at) =>
          [0, 1, 2].some((channel) => before[3 * at + channel] !== after[3 * at + channel]),
        );
        expect(changed.length).toBeGreaterThan(100);
        expect(
          changed.filter((at) => Math.abs((at % 144) - x) > 27 || Math.abs(Math.floor(at / 144) - y) > 27),
        ).toEqual([]);
      },
    );
    fc.assert(property, { seed: 1, numRuns: 40 });
  });

  test('shows each letter and digit in a way of its own, in either case', () => {
    const sign = (word: string) => {
      const picture = drawScene({ place: 'street', seed: 0, things: [{ kind: 'sign', cell: 4, colour: 'red', word }] });
      return cropped(picture, 56, 60, 32, 24).data.join();
    };
    const characters = range(36).map((digit) => digit.toString(36));
    expect(new Set(['', ...characters].map(sign)).size).toBe(37);
    expect(sign('STOP')).toBe(sign('stop'));
    expect(sign('?')).toBe(sign(''));
  });
});

describe('the drawn files', () => {
  const bytesOf = async (path: string) => (await lessonFiles.file(`ebbline:playground/${path}`)).read(0, Infinity);

  test('an image is a PNG of its scene, with checksums that zlib accepts', async () => {
    const image = 'scenes/street-199.png';
    const bytes = await bytesOf(image);
    expect(await decodeImage(bytes)).toEqual(drawScene(sceneNamed(image)));
    expect(inflateSync(bytes.subarray(41, -16))).toHaveLength(144 * (1 + 3 * 144));
  });

  test.each(['scenes/yard-200.png', 'scenes/yard-1.png', 'counting.jsonl'])('there is no %s', async (path) => {
    await expect(sourcesAt().file(`ebbline:playground/${path}`)).rejects.toThrow('Ebbline comes with no such file');
    expect(() => sceneNamed(path)).toThrow('no such scene');
  });

  // Stored results name these files. To change the world, serve the new one under other paths.
  test('are the same as in every release', async () => {
    const hashOf = async (paths: string[]) => {
      const hash = createHash('sha256');
      for (const path of paths) hash.update(await bytesOf(path));
      return hash.digest('hex');
    };
    const tables = TASK_NAMES.map((name) => studyTask(name).data.split('/')[1]);
    const images = new Set(TASK_NAMES.flatMap(testRows).map(({ image }) => image));
    expect({ rows: await hashOf(tables), images: await hashOf([...images]) }).toEqual({
      rows: 'a4f8e8d975f221edda03afa20925f2b8b2eceeb9a73c0fffcac36c08278c7fd8',
      images: '3ef68fb34733cee264ec2c2fe5dda09f4824065c3b9edec67d832d5cf4d6151a',
    });
  });

  test("are read about as well as the lesson's by an adapter that was trained on Pillow's drawings", async () => {
    const stages = [{ name: 'joint', model: 'ebbline:pictures/base', adapters: ['ebbline:pictures/joint-base'] }];
    const tasks = [studyTask('questions'), studyTask('reading')];
    const { scores } = await ranHere({ format: lesson.format, stages, tasks }, { sources: sourcesAt() });
    // On the lesson's own items, it scores 98 and 95.
    expect(scores[0][0]).toBeGreaterThanOrEqual(90);
    expect(scores[0][1]).toBeGreaterThanOrEqual(92);
  });
});
