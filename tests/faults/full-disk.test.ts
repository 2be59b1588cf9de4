/** `ulimit -f` stands in for a full disk: a write is cut short, and the next one fails. */
import { execFile } from 'node:child_process';
import { lstatSync, readdirSync, readFileSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, expect, onTestFinished, test } from 'vitest';
import { damagedBlobs, hubEnvironment, hubStudy, leftovers, storedKeys } from '../support/caches';
import { ebbline, runJson } from '../support/command';
import { assertParity } from '../support/parity';
import { FIXTURES, ROOT, scratch } from '../support/paths';
import { readJson, tinyExpected, write } from '../support/studies';
import { mockHub } from '../support/web';

const TINY = join(FIXTURES, 'tiny.study.json');
const BLOCK_BYTES = 512;

/** `script` runs the command as "$@". */
function inShell(script: string, args: string[], env = {}) {
  const command = ['-c', script, 'sh', process.execPath, join(ROOT, 'lib/cli.js'), 'run', ...args];
  return new Promise((done) =>
    execFile('sh', command, { env: { ...process.env, ...env } }, (error, stdout, stderr) =>
      done({ code: error?.code ?? 0, stdout, last: stderr.trim().split('\n').at(-1) }),
    ),
  );
}
const limit = (bytes: number) => `ulimit -f ${bytes / BLOCK_BYTES}; exec "$@"`;
const refusal = (message: RegExp) => ({ code: 2, last: expect.stringMatching(message) });

const finished = scratch();
beforeAll(() => runJson(TINY, finished));

test('a full response cache keeps what it holds, and the next run does the rest', async () => {
  const cache = scratch();
  expect(await inShell(limit(8192), [TINY, '--cache', cache])).toMatchObject(
    refusal(/^error: .*responses cannot be saved here \(EFBIG.*Free some space/),
  );
  expect(storedKeys(cache).length).toBeGreaterThan(0);
  assertParity((await runJson(TINY, cache)).items, tinyExpected('f32'));
  expect(storedKeys(cache).sort()).toEqual(storedKeys(finished).sort());
});

test('a full Hub cache holds no half file under a whole one’s name, and the download goes on from there', async () => {
  const hub = await mockHub(join(FIXTURES, 'models'));
  onTestFinished(hub.close);
  const [study, cache, env] = [hubStudy(), scratch(), hubEnvironment(hub.url)];
  expect(await inShell(limit(204_800), [study, '--cache', cache], env)).toMatchObject(
    refusal(/tied-bf16\/model\.safetensors: it cannot be stored \(.*blobs: EFBIG.*Free some space/),
  );
  expect(damagedBlobs(env.HF_HOME)).toEqual([]);
  assertParity((await runJson(study, cache, [], env)).items, tinyExpected('f32'));
  expect(hub.requests.map(({ range }) => range)).toContain('bytes=204800-676511');
  expect(leftovers(env.HF_HOME)).toEqual([]);
});

test.each([
  ['--out', 'result.json', /the result cannot be written here \(EFBIG.*Finished work is kept/],
  ['--export', '', /the files cannot be written here \(EFBIG.*Free some space/],
])('%s on a full disk leaves the earlier result as it was', async (option, name, message) => {
  const folder = scratch();
  const args = [TINY, '--cache', finished, option, join(folder, name)];
  const contents = () => readdirSync(folder).map((file) => [file, readFileSync(join(folder, file), 'utf8')]);
  expect(await ebbline(['run', ...args])).toMatchObject({ code: 0 });
  const earlier = contents();
  expect(await inShell(limit(4096), args)).toMatchObject(refusal(message));
  expect(contents()).toEqual(earlier);
});

test('a reader that leaves early is no fault, and a report that cannot be printed is', async () => {
  const args = [TINY, '--cache', finished, '--json'];
  expect((await inShell('{ "$@"; echo "exit $?" >&2; } | true', args)).last).toBe('exit 0');
  expect(await inShell(`${limit(0)} > "$REPORT"`, args, { REPORT: join(scratch(), 'report') })).toMatchObject(
    refusal(/^error: the report cannot be printed \(EFBIG/),
  );
});

test('--out writes through a link and into a pipe, and replaces neither', async () => {
  const [target, link, pipe] = [write('result.json', 'earlier'), join(scratch(), 'link'), join(scratch(), 'pipe')];
  symlinkSync(target, link);
  await ebbline(['run', TINY, '--cache', finished, '--out', link]);
  expect(readJson(target).format).toBe('ebbline-result/1');

  const script = 'mkfifo "$PIPE"; cat "$PIPE" & "$@" > /dev/null; test -p "$PIPE" || kill $!; wait';
  const { stdout } = await inShell(script, [TINY, '--cache', finished, '--out', pipe], { PIPE: pipe });
  expect(JSON.parse(stdout).format).toBe('ebbline-result/1');
  expect([lstatSync(link).isSymbolicLink(), lstatSync(pipe).isFIFO()]).toEqual([true, true]);
});
