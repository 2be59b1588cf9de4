/** Ebbline as a stranger gets it: outside the checkout, with no .npmrc, and with only a package registry in reach. */
import { execFile, spawn } from 'node:child_process';
import { once } from 'node:events';
import { cpSync, existsSync, readdirSync, rmSync } from 'node:fs';
import { join, relative } from 'node:path';
import { pathToFileURL } from 'node:url';
import { promisify } from 'node:util';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { expectPicturesAnswers, recorded, storeRecorded } from '../support/lessons';
import { describeWith } from '../support/needs';
import { IS_WHOLE, ROOT, scratch } from '../support/paths';
import { readJson, tinyStudy, write } from '../support/studies';
import { listen } from '../support/web';

const PROGRAM = `
import { readFiles, reportOf, type Report } from 'ebbline';
const report: Report = reportOf(await readFiles([{ name: 'm.csv', text: 'stage,a,b\\na,80,\\nb,60,70' }]));
// @ts-expect-error: the types are real ones, and not "any".
report.noSuchField;
console.log(JSON.stringify(report.forgetting));
`;

const manifest = readJson(join(ROOT, 'package.json'));
let closedProxy, env;

const exec = (cwd: string, file: string, ...args: string[]) =>
  promisify(execFile)(file, args, { cwd, env, maxBuffer: 1e9 });

async function tarball() {
  const folder = scratch();
  // The other tests are using this build, so it is not made again.
  await exec(ROOT, 'npm', 'pack', '--ignore-scripts', '--pack-destination', folder);
  return join(folder, readdirSync(folder)[0]);
}

async function gitUrl() {
  const folder = scratch();
  const isSource = (path: string) => !/^(\.git|\.venv|node_modules|dist|lib|build)$/.test(relative(ROOT, path));
  cpSync(ROOT, folder, { recursive: true, filter: isSource });
  const settings = ['user.name=test', 'user.email=test@localhost', 'commit.gpgsign=false', 'core.compression=0'];
  for (const args of [['init'], ['add', '.'], ['commit', '--no-verify', '-m', 'All']])
    await exec(folder, 'git', ...settings.flatMap((setting) => ['-c', setting]), ...args);
  return `git+${pathToFileURL(folder)}`;
}

function installedFrom(source: () => Promise<string>) {
  const [project, cache] = [scratch(), scratch()];
  const bin = join(project, 'node_modules/.bin/ebbline');
  const has = (name: string) => existsSync(join(project, 'node_modules', name));

  beforeAll(async () => {
    write('package.json', { type: 'module' }, project);
    await exec(project, 'npm', 'install', '--prefer-offline', await source());
  }, 600_000);

  test('nothing that only the build needs comes with it', () => {
    expect(Object.keys(manifest.devDependencies).filter(has)).toEqual(['@types/node'].filter(has));
    expect(['ebbline/src', 'ebbline/tests', 'ebbline/.npmrc'].filter(has)).toEqual([]);
  });

  test('`ebbline` serves the page, the lessons and the schema', async () => {
    const server = spawn(bin, ['--port', '0'], { cwd: project, env });
    try {
      const [url] = /http:\S+/.exec(String(await once(server.stdout, 'data')))!;
      const [, script] = /<script type="module"[^>]* src="([^"]+)"/.exec(await (await fetch(url)).text())!;
      for (const path of [script, 'lessons/pictures/recording.json', 'study.schema.json'])
        expect((await fetch(new URL(path, url))).status, path).toBe(200);
    } finally {
      server.kill();
    }
  });

  test('a strict TypeScript program imports the library', async () => {
    write('program.ts', PROGRAM, project);
    const tsc = join(ROOT, 'node_modules/.bin/tsc');
    await exec(project, tsc, '--strict', '--module', 'nodenext', '--target', 'es2022', 'program.ts');
    expect((await exec(project, process.execPath, 'program.js')).stdout).toBe('[null,20]\n');
  });

  const run = (...args: string[]) => exec(project, bin, 'run', ...args, '--json', '--cache', cache);

  test('without the native runtime it runs on WASM, and says how to get the other', async () => {
    // On some systems the script has nothing to fetch, and so the package stays.
    rmSync(join(project, 'node_modules/onnxruntime-node'), { recursive: true, force: true });
    const { stdout, stderr } = await run(write('s.json', tinyStudy()));
    expect(JSON.parse(stdout).provenance.stages[0].devices).toMatchObject([{ kind: 'wasm' }]);
    const [, advice] = /"npm (install [^"]+)"/.exec(stderr)!;
    await exec(project, 'npm', ...advice.split(' '), '--prefer-offline');
  });

  test('`run pictures` then reproduces its recording on the native one, with no Hub', async () => {
    const out = join(scratch(), 'result.json');
    if (!IS_WHOLE) await storeRecorded('pictures', cache, (stage) => stage % 10 !== 0);
    const { stdout, stderr } = await run('pictures', '--out', out);
    expect(stderr).toMatch(IS_WHOLE ? /^14,880 items to score\./ : /^1,\d+ items to score; /);
    expect(stderr).toContain('The numbers came out the same');
    expectPicturesAnswers(JSON.parse(stdout).items);
    expect(readJson(out).tasks).toEqual(recorded('pictures').tasks);
    expect(readJson(out).provenance.stages[0].devices).toMatchObject([{ kind: 'native' }]);
  });
}

describeWith(['registry'], 'the package', () => {
  beforeAll(async () => {
    closedProxy = await listen((_, response) => response.writeHead(403).end());
    // npm hands the checkout's settings to its scripts.
    const isOfCheckout = (name: string) => /^npm_(?!config_(registry|cache|cafile|userconfig))/.test(name);
    env = {
      ...Object.fromEntries(Object.entries(process.env).filter(([name]) => !isOfCheckout(name))),
      // Only onnxruntime-node's install script reads this, and so it reaches no CUDA files.
      GLOBAL_AGENT_HTTPS_PROXY: closedProxy.url,
      HF_HUB_OFFLINE: '1',
      HF_HOME: scratch(),
    };
  });
  afterAll(() => closedProxy.close());

  describe('from a git URL', () => installedFrom(gitUrl));
  // To install from a git URL, npm builds and packs it. So that covers the tarball too.
  if (IS_WHOLE) describe('from npm pack', () => installedFrom(tarball));
});
