/** The page's worker in this process, with an engine whose answers say which weights and which image it was given. */
import 'fake-indexeddb/auto';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { IDBFactory } from 'fake-indexeddb';
import { vi } from 'vitest';
import { WHOLE_SUITE } from '../../src/tasks/checkup/suite';
import { WorkerApi } from '../../src/worker/api';
import { range } from '../../src/common/numbers';
import { dropOf } from './models/trainer-folders';
import { visionPath } from './models/vision';

/** `onAnswer` is called after each answer, and `suffix` stands for another device's rounding. */
const fakeEngine = vi.hoisted(() => ({ onAnswer: () => {}, suffix: '' }));
export const engine = fakeEngine;

vi.mock('virtual:lesson-listing', () => ({ default: {} }));
vi.mock('../../src/worker/locks', () => ({ takeLock: async () => () => {}, whileSoleRun: (work) => work() }));
vi.mock('../../src/worker/engine/worker-profiler', () => ({
  WorkerProfiler: class {
    device = () => Promise.reject(new Error('Nothing is measured here.'));
    pausedFor = (work) => work();
  },
}));
vi.mock('../../src/worker/engine/worker-engine', () => ({
  WorkerEngines: class {
    async open({ checkpoint, signal }) {
      const { file } = checkpoint.files.find(({ name }) => name.endsWith('.safetensors'));
      const [mark] = await file.read(file.size - 4, file.size - 3);
      async function answer(requests, onStep, images) {
        for (const [index, { image, kind }] of requests.entries()) {
          signal.throwIfAborted();
          const seen = image ? new TextDecoder().decode(await images.read(image)) : 'nothing';
          const response =
            kind === 'generation'
              ? { kind, text: `${mark} saw ${seen}${fakeEngine.suffix}` }
              : { kind: 'likelihood', texts: [{ logProbs: [-1], offsets: [0] }] };
          await onStep({ finished: [{ index, response }], share: (index + 1) / requests.length });
          fakeEngine.onAnswer();
        }
      }
      return { device: { kind: 'wasm', detail: '', runtime: '' }, answer, close: async () => {} };
    }
  },
}));

// One item of each ability is enough to go through the suite's paths.
WHOLE_SUITE.limit = 1;

export function newBrowser() {
  globalThis.indexedDB = new IDBFactory();
  vi.stubGlobal('navigator', { storage: { estimate: async () => ({ quota: 1e9, usage: 0 }) } });
  Object.assign(fakeEngine, { onAnswer: () => {}, suffix: '' });
}

export const file = (path: string, content: string | object) => ({
  path,
  file: new Blob([typeof content === 'string' ? content : JSON.stringify(content)]),
});

const MODEL = dropOf(visionPath('idefics3'));
const WEIGHTS = readFileSync(join(visionPath('idefics3'), 'model.safetensors'));

/** The stand-in engine opens each answer with `mark`. */
export function checkpoint(folder: string, mark: number) {
  const weights = new Blob([WEIGHTS.subarray(0, -4), Uint8Array.of(mark), WEIGHTS.subarray(-3)]);
  return MODEL.map(({ path, file }) => ({
    path: path.replace('/idefics3', folder),
    file: path.endsWith('.safetensors') ? weights : file,
  }));
}

export const table = (path: string, question = 'What?', images = ['images/1.png', 'images/2.png']) =>
  file(path, ['image,question,answer', ...images.map((image) => `${image},${question},x`)].join('\n'));

/** Image n holds the text "`label`n". */
export const pictures = (folder: string, label: string, count = 2) =>
  range(count).map((index) => file(`${folder}/${index + 1}.png`, `${label}${index + 1}`));

/** Folders of any name hold the very same table. */
export const imageSet = (name: string, label = name) => [
  table(`/${name}/questions.csv`),
  ...pictures(`/${name}/images`, label),
];

/** By stage and task. A missing image reads "failure", and work that is not done "open". */
export const answersIn = ({ responses }) =>
  responses.map((row) => row.map((cell) => cell.map((own) => own?.[0].text ?? own?.[0].kind ?? 'open').join(', ')));

/** A second call in one browser is a reload, which forgets all that was not stored. */
export async function openTab(isServed = false) {
  const worker = new WorkerApi(undefined, undefined);
  const opening = await worker.start(
    { isServed, site: 'http://localhost/', device: 'wasm' },
    (trouble, isPresent) => {
      if (isPresent) throw new Error(trouble);
    },
    () => {},
  );
  const { drafts, results } = worker;
  return {
    worker,
    drafts,
    results,
    opening,
    study: () => worker.context.workspace.state.draft,
    preview: () => worker.previewer.preview(false),
    async drop(files, target?) {
      const outcome = await drafts.drop(files, target);
      if (outcome.notices.length > 0) throw new Error(outcome.notices.join('\n'));
      return outcome;
    },
    /** With `answers`, it is stopped after so many. */
    async run(answers = Infinity) {
      fakeEngine.onAnswer = () => void (--answers === 0 && worker.stop());
      const { view, failure } = await worker.run(() => {});
      if (failure) throw new Error(failure);
      return { id: view.id, view, ...(await results.whole(view.id)) };
    },
    stored: async () =>
      Promise.all((await results.list()).map(async ({ id }) => ({ id, ...(await results.whole(id)) }))),
    setAside: async () => (await drafts.earlier()).map(({ title }) => title),
  };
}
