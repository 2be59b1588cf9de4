/** `npm run freeze`: keeps what this version stores, in tests/fixtures/releases/VERSION, for every later one to open. */
import { cpSync, existsSync, mkdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { drop, launch, openPage, runToEnd } from '../support/browser/chromium';
import { runJson } from '../support/command';
import { FIXTURES, ROOT, scratch } from '../support/paths';
import { jsonLines } from '../support/results/predictions';
import { readJson, write } from '../support/studies';
import { mockHub, staticHost } from '../support/web';
import { dumpDatabases } from './databases';
import { surface } from './surface';

const HUB = 'https://huggingface.co';

const STUDY = {
  format: 'ebbline-study/1',
  title: 'Stored by a release',
  stages: [
    { name: 'base', model: 'tiny/idefics3', learned: ['quiz', 'text'] },
    { name: 'tuned', adapters: ['tiny/decoder-lora'], learned: ['questions'] },
    { name: 'merged', merge: { method: 'slerp', of: ['base', 'tuned'], weight: 0.25 } },
  ],
  tasks: [
    { name: 'quiz', benchmark: 'multiple_choice', language: 'en', data: './quiz.jsonl', shots: 1, limit: 3 },
    { name: 'text', benchmark: 'perplexity', language: 'en', data: './passages.jsonl', window: 32, limit: 2 },
    { name: 'questions', benchmark: 'question_answer', language: 'en', data: './questions.jsonl', maxTokens: 4 },
  ],
};

function writeStudy(folder: string) {
  mkdirSync(folder);
  for (const name of ['quiz.jsonl', 'passages.jsonl']) cpSync(join(FIXTURES, 'rows', name), join(folder, name));
  const images = ['plain.jpg', 'transparent.png'];
  for (const name of images) cpSync(join(FIXTURES, 'images', name), join(folder, name));
  write('questions.jsonl', jsonLines(images.map((image) => ({ image, question: 'How many?', answer: 'two' }))), folder);
  write('study.json', STUDY, folder);
}

async function fromCommandLine(folder: string, hub: string) {
  const [out, exported] = [join(folder, 'result.json'), scratch()];
  const env = { HF_ENDPOINT: hub, HF_HOME: scratch(), HF_HUB_CACHE: '' };
  const study = join(folder, 'study/study.json');
  write('report.json', await runJson(study, join(folder, 'cache'), ['--out', out, '--export', exported], env), folder);
  write('fragment.txt', /#\S+/.exec(readFileSync(join(exported, 'link.txt'), 'utf8'))![0], folder);
}

async function fromPage(folder: string, hub: string) {
  const [site, context] = [await staticHost(join(ROOT, 'dist')), await launch({ serviceWorker: false })];
  try {
    await context.route(`${HUB}/**`, async (route) =>
      route.fulfill({ response: await route.fetch({ url: route.request().url().replace(HUB, hub) }) }),
    );
    const page = await openPage(context, `${site.url}/`);
    await drop(page, join(folder, 'study'));
    await page.getByText('will be downloaded').waitFor();
    write('page-result.json', await runToEnd(page), folder);
    // Images are stored after the result.
    await page.waitForTimeout(3000);
    write('databases.json', await dumpDatabases(page), folder);
  } finally {
    site.close();
    await context.close();
  }
}

const target = join(FIXTURES, 'releases', readJson(join(ROOT, 'package.json')).version);
if (existsSync(target)) throw new Error(`${target} is frozen. Raise the version in package.json first.`);

const [folder, hub] = [scratch(), await mockHub(join(FIXTURES, 'vision'))];
try {
  writeStudy(join(folder, 'study'));
  await fromCommandLine(folder, hub.url);
  await fromPage(folder, hub.url);
  write('surface.txt', (await surface()).join('\n'), folder);
  cpSync(folder, target, { recursive: true });
} finally {
  hub.close();
}
