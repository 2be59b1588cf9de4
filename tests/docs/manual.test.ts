/** Runs what the manual shows. Where a code block's fence names a file after its language, that file is written. */
import { execFile, spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, mkdirSync, readdirSync, readFileSync, statSync, symlinkSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { promisify } from 'node:util';
import { expect, onTestFinished, test } from 'vitest';
import { ROOT, scratch } from '../support/paths';
import { readJson, tinyStudy, write } from '../support/studies';
import { standIns } from './stand-ins';

const PAGES = ['README.md', ...readdirSync(join(ROOT, 'docs')).map((name) => `docs/${name}`)].filter((page) =>
  page.endsWith('.md'),
);
const FENCED = /^```(\w*) ?(.*)\n([^]*?)^```/gm;
const textOf = (page: string) => readFileSync(join(ROOT, page), 'utf8');

const blocks = PAGES.flatMap((page) =>
  Array.from(textOf(page).matchAll(FENCED), ([, language, file, code]) => ({ page, language, file, code })),
);
const blocksIn = (language: string) => blocks.filter((block) => block.language === language);
const lines = blocksIn('sh').flatMap(({ page, code }) =>
  code.split('\n').map((line) => ({ page, line: line.replace(/ +#.*/, '').replace(/^npx (--no-install )?/, '') })),
);

const folder = standIns();
for (const { file, code } of blocks) if (file) write(file, code, folder);
// The stand-ins are local, and nothing may be fetched.
const env = { ...process.env, HF_HUB_OFFLINE: '1', HF_HOME: scratch(), XDG_CACHE_HOME: scratch() };
const inShell = (line: string) => ['-c', line.replace(/^ebbline/, `exec "${process.execPath}" "${ROOT}/lib/cli.js"`)];
const succeed = (file: string, args: string[]) => promisify(execFile)(file, args, { cwd: folder, env });

// cli/install.test.ts runs the lesson.
const commands = lines.filter(({ line }) => /^ebbline\b/.test(line) && line !== 'ebbline run pictures');
const isServing = ({ line }) => !/^ebbline (run|report|score) /.test(line);

test.each(commands.filter((command) => !isServing(command)))('$page: $line', async ({ line }) => {
  const { stdout } = await succeed('sh', inShell(`${line} --json`));
  expect(JSON.parse(stdout).complete).toBe(true);
});

test.each(commands.filter(isServing))('$page: $line', async ({ line }) => {
  const server = spawn('sh', inShell(`${line} --port 0`), { cwd: folder, env });
  onTestFinished(() => void server.kill());
  const [said] = await Promise.race([once(server.stdout, 'data'), once(server, 'close')]);
  expect(await (await fetch(/http:\S+/.exec(said)![0])).text()).toContain('<title>Ebbline');
});

const studies = blocksIn('json').filter(({ file, code }) => !file && /"(model|stages)"/.test(code));

test.each(studies)('$page: study %#', async ({ code }) => {
  const shown = JSON.parse(code);
  const tasks = tinyStudy().tasks.slice(0, 1);
  const study = shown.stages ? shown : { stages: [shown].flat(), tasks };
  const { stdout } = await succeed('sh', inShell(`ebbline run ${write('shown.json', study, folder)} --json`));
  expect(JSON.parse(stdout)).toMatchObject({ complete: true, stages: study.stages.map(({ name }) => name) });
});

test.each(blocksIn('ts').filter(({ code }) => code.includes("from 'ebbline'")))('$page: program', async ({ code }) => {
  mkdirSync(join(folder, 'node_modules'), { recursive: true });
  if (!existsSync(join(folder, 'node_modules/ebbline'))) symlinkSync(ROOT, join(folder, 'node_modules/ebbline'));
  const claim = /^(\S+); \/\/ (.+)$/gm;
  const program = write('program.mjs', code.replace(claim, 'console.log(JSON.stringify($1));'), folder);
  const printed = (await succeed(process.execPath, [program])).stdout.trim().split('\n');
  expect(printed.map((line) => JSON.parse(line))).toEqual(
    [...code.matchAll(claim)].map((found) => JSON.parse(found[2])),
  );
});

test('npx runs a built checkout as it is, and does not build it again', async () => {
  const builtAt = () => statSync(join(ROOT, 'lib/cli.js')).mtimeMs;
  const before = builtAt();
  const { stdout } = await promisify(execFile)('npx', ['--no-install', 'ebbline', '--version'], { cwd: ROOT });
  expect([stdout.trim(), builtAt()]).toEqual([readJson(join(ROOT, 'package.json')).version, before]);
});

test('the npm scripts and the tools that it names exist', () => {
  const text = PAGES.map(textOf).join('\n');
  const { scripts } = readJson(join(ROOT, 'package.json'));
  expect([...text.matchAll(/npm run ([\w:]+)/g)].filter(([, name]) => !scripts[name]).map(String)).toEqual([]);
  const paths = text.match(/\b(tools|tests|workers|src)\/[\w/.-]+\.(py|ts|txt|svelte)\b/g);
  expect(paths.filter((path) => !existsSync(join(ROOT, path)))).toEqual([]);
});

test('every link leads to a page and a heading, and the README lists every page', () => {
  const anchorsOf = (page: string) =>
    Array.from(textOf(page).matchAll(/^#+ (.+)/gm), ([, title]) =>
      title
        .toLowerCase()
        .replace(/[^\w -]/g, '')
        .replaceAll(' ', '-'),
    );
  const broken = PAGES.flatMap((page) =>
    [...textOf(page).matchAll(/\]\((?!https?:)([^)#]*)#?([^)]*)\)/g)].flatMap(([link, path, anchor]) => {
      const target = path ? join(dirname(page), path) : page;
      return existsSync(join(ROOT, target)) && (!anchor || anchorsOf(target).includes(anchor))
        ? []
        : `${page}: ${link}`;
    }),
  );
  expect(broken).toEqual([]);
  expect(PAGES.slice(1).filter((page) => !textOf('README.md').includes(`(${page})`))).toEqual([]);
});
