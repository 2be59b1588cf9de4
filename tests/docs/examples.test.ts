/** Runs the manual's commands, studies and scripts with the built package, on tiny models and a local Hub. */
import { execFile, spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, mkdirSync, statSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { afterAll, expect, onTestFinished, test } from 'vitest';
import { FIXTURES, ROOT, scratch } from '../support/paths';
import { readJson, tinyStudy, write } from '../support/studies';
import { mockHub } from '../support/web';
import { exampleFiles } from './example-files';
import { BLOCKS, blocksIn, codeIn, PAGES, rowsOf, sectionOf, textOf } from './pages';

const folder = exampleFiles();
for (const { file, code } of BLOCKS) if (file) write(file, code, folder);
mkdirSync(join(folder, 'node_modules'));
symlinkSync(ROOT, join(folder, 'node_modules/ebbline'));

const hub = await mockHub(join(FIXTURES, 'models'));
afterAll(() => hub.close());

const env = { ...process.env, HF_ENDPOINT: hub.url, HF_HOME: scratch(), HF_HUB_CACHE: '', XDG_CACHE_HOME: scratch() };
const inShell = (line: string) => ['-c', line.replace(/^ebbline/, `exec "${process.execPath}" "${ROOT}/lib/cli.js"`)];
const outputOf = async (file: string, args: string[]) =>
  (await promisify(execFile)(file, args, { cwd: folder, env, maxBuffer: 100e6 })).stdout;
const shell = (line: string) => outputOf('sh', inShell(line));
const jsonOf = async (line: string) => JSON.parse(await shell(`${line} --json`));

const commands = blocksIn('sh')
  .flatMap(({ page, code }) =>
    code.split('\n').map((line) => ({ page, line: line.replace(/ +#.*/, '').replace(/^npx (--no-install )?/, '') })),
  )
  // The lesson takes a minute, and tests/cli/install.test.ts already runs it.
  .filter(({ line }) => /^ebbline\b/.test(line) && line !== 'ebbline run pictures');
const isSaving = ({ line }) => line.startsWith('ebbline save ');
const isRepairing = ({ line }) => line.startsWith('ebbline repair ');
const isServing = ({ line }) => !/^ebbline (run|report|score|save|repair) /.test(line);

test.each(commands.filter(({ line }) => /^ebbline (run|report|score) /.test(line)))(
  '$page: $line',
  async ({ line }) => {
    expect((await jsonOf(line)).complete).toBe(true);
  },
);

test.each(commands.filter(isSaving))('$page: $line', async ({ line }) => {
  await shell(line);
  expect((await jsonOf(`ebbline run ${/--out (\S+)/.exec(line)![1]} --limit 1`)).complete).toBe(true);
});

// The tiny adapter is noise, so the manual's promise for it is that nothing is written.
test.each(commands.filter(isRepairing))('$page: $line', async ({ line }) => {
  const { outcome, ...rest } = JSON.parse(await shell(`${line} --json`).catch(({ stdout }) => stdout));
  expect(outcome).toMatch(/^(needless|failed)$/);
  expect(Object.keys(rest).filter((key) => !textOf('docs/repair.md').includes(`\`${key}\``))).toEqual([]);
  expect(existsSync(join(folder, 'repaired'))).toBe(false);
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
  const study = shown.stages ? shown : { stages: [shown].flat(), tasks: tinyStudy().tasks.slice(0, 1) };
  const report = await jsonOf(`ebbline run ${write('shown.json', study, folder)}`);
  expect(report).toMatchObject({ complete: true, stages: study.stages.map(({ name }) => name) });
});

const scripts = blocksIn('ts').filter(({ code }) => code.includes("from 'ebbline'"));
/** A line such as `report.forgetting; // [null, 20]` states a value. */
const STATED = /^(\S+); \/\/ (.+)$/gm;

test.each(scripts)('$page: script %#', async ({ code }) => {
  const checked = code.replace(STATED, 'assert.deepStrictEqual($1, $2);');
  const script = write('script.mjs', `import assert from 'node:assert';\n${checked}`, folder);
  const printed = await outputOf(process.execPath, [script]);
  expect(printed !== '').toBe(code.includes('console.log'));
});

test('the verdicts that the manual quotes for scores.csv are those that are printed', async () => {
  const quoted = blocksIn('').filter(({ code }) => code.includes('"arc" fell'));
  const printed = await shell('ebbline report scores.csv');
  expect(quoted).not.toEqual([]);
  for (const { code } of quoted) expect(printed).toContain(code);
});

test('in the example of continual tuning, the second task is learned and the first is forgotten', async () => {
  const printed = await shell('ebbline run continual.json');
  expect(printed).toMatch(/^Forgotten\n {2}"shapes"/m);
  expect(printed).toMatch(/^Learned\n( {2}.*\n)* {2}"signs"/m);
});

test('the manual names every option of the command line, and no other', async () => {
  const optionsIn = (text: string) => [...new Set(text.match(/(?<![\w-])--[a-z][a-z-]+(?![\w-])/g))].sort();
  const help = await Promise.all(
    ['', 'run', 'report', 'score', 'save', 'repair'].map((name) => shell(`ebbline ${name} --help`)),
  );
  const manual = PAGES.filter((page) => !/architecture|performance/.test(page)).map(textOf);
  // These lines call npm and the training scripts, which have options of their own.
  const shown = manual.join('\n').replace(/^(npm|\.venv).*|--no-install|--ignore-scripts/gm, '');
  expect(optionsIn(shown)).toEqual(optionsIn(help.join('\n')));
});

test('the manual lists the keys that --json prints', async () => {
  const listed = rowsOf(sectionOf('docs/command-line.md', 'JSON output')).flatMap(([keys]) => codeIn(keys));
  const printed = Object.keys({
    ...(await jsonOf('ebbline run transfer.json')),
    ...(await jsonOf('ebbline run training-output')),
  });
  expect(listed.toSorted()).toEqual([...new Set([...printed, 'similarity', 'exports'])].sort());
});

test('the manual lists what the library exports', async () => {
  const exported = Object.keys(await import(join(ROOT, 'lib/index.js')));
  const named = codeIn(sectionOf('docs/command-line.md', 'The library').replace(/```[^]*?```/g, ''));
  expect(named.map((code) => code.replace(/\(.*/, ''))).toEqual(expect.arrayContaining(exported));
});

test('the example replies are marked as the manual says', async () => {
  const { scoreText } = await import(join(ROOT, 'lib/index.js'));
  const rows = rowsOf(sectionOf('docs/numbers.md', 'Your own questions')).filter((row) => row.length === 4);
  const marked = rows.map(([reference, reply]) => {
    const target = { kind: 'text', rule: 'words', answers: [reference.replaceAll('`', '')], language: 'en' };
    const { score, lenient } = scoreText(target, reply.replaceAll('`', ''));
    return [reference, reply, score ? 'Right' : 'Wrong', lenient ? 'Right' : 'Wrong'];
  });
  expect(rows).not.toEqual([]);
  expect(marked).toEqual(rows);
});

test('npx runs a built checkout as it is, and does not build it again', async () => {
  const builtAt = () => statSync(join(ROOT, 'lib/cli.js')).mtimeMs;
  const before = builtAt();
  const { stdout } = await promisify(execFile)('npx', ['--no-install', 'ebbline', '--version'], { cwd: ROOT });
  expect([stdout.trim(), builtAt()]).toEqual([readJson(join(ROOT, 'package.json')).version, before]);
});
