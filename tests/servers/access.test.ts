import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { BENCHMARK_NAMES } from '../../src/benchmarks/benchmarks';
import { serverAccess } from '../../src/cli/server-access';
import { checkStudy } from '../../src/study/parse';
import { scratch } from '../support/paths';
import { ranHere } from '../support/results/results';
import { tinyStudy } from '../support/studies';
import { mockVllm } from '../support/vllm';
import { listen } from '../support/web';

const KEY = 'sk-verySecret=';
const tasks = [{ ...tinyStudy().tasks[0], limit: 2 }];
const withKeys = (EBBLINE_KEYS: string) => ({ accessTo: serverAccess({}, { EBBLINE_KEYS, OPENAI_API_KEY: KEY }) });
const keysAt = ({ requests }) => [...new Set(requests.map(({ authorization }) => authorization))];

test('a key goes to its own endpoint alone, and into no file', async () => {
  const change = (_, { echo, prompt }) =>
    echo && prompt.length % 2 === 0 && prompt.length > 20
      ? { error: { code: 400, message: `Bad: ${KEY}` } }
      : undefined;
  const own = await mockVllm({ models: { base: 'tied-bf16' }, key: KEY, change });
  const other = await mockVllm({ models: { tuned: 'tied-bf16' } });
  const [study, cache] = [{ stages: [...own.stages, ...other.stages], tasks }, scratch()];
  const { result, gaps } = await ranHere(study, withKeys(`${own.endpoint}/=${KEY}`), cache);
  expect([keysAt(own), keysAt(other)]).toEqual([[`Bearer ${KEY}`], [undefined]]);
  const files = readdirSync(cache, { recursive: true, withFileTypes: true }).filter((entry) => entry.isFile());
  expect(gaps.join()).toContain('Bad: …');
  expect(
    JSON.stringify(result) + files.map(({ parentPath, name }) => readFileSync(join(parentPath, name))),
  ).not.toContain(KEY);

  await expect(ranHere(study, withKeys(''))).rejects.toThrow(
    `needs a key. Give it in the environment, as EBBLINE_KEYS=${own.endpoint}=KEY`,
  );
  await expect(ranHere(study, withKeys(`${own.endpoint}=old`))).rejects.toThrow('does not take this key');
});

test('a redirect is not followed', async () => {
  const target = await mockVllm({ models: { base: 'tied-bf16' } });
  const front = await listen(({ url }, response) =>
    response.writeHead(307, { location: new URL(url, target.endpoint).href }).end(),
  );
  onTestFinished(() => front.close());
  const stages = [{ name: 'base', endpoint: front.url, model: 'base' }];
  await expect(ranHere({ stages, tasks }, withKeys(`${front.url}=${KEY}`))).rejects.toThrow(
    'redirects to another address',
  );
  expect(target.requests).toEqual([]);
});

// These only ask what is allowed, and connect to nothing.
test('another machine gets prompts only if the user has named its endpoint', () => {
  const endpoint = 'https://cluster.invalid/v1';
  const accessWith = (options: object, env = {}) => serverAccess(options, env)(endpoint);
  expect(() => accessWith({})).toThrow(`Nothing was sent. To allow it, give --send-to ${endpoint}`);
  for (const near of ['http://cluster.invalid/v1', 'https://cluster.invalid:8/v1', 'https://cluster.invalid/other/v1'])
    expect(() => accessWith({ sendTo: [near], keys: { [near]: KEY } })).toThrow('Nothing was sent');
  expect(accessWith({ sendTo: ['https://Cluster.invalid'] }).key).toBeUndefined();
  expect(accessWith({ keys: { [endpoint]: KEY } }).key).toBe(KEY);
  expect(() => serverAccess({}, {})('http://127.0.0.1.invalid/v1')).toThrow('Nothing was sent');
  expect(() => accessWith({}, { EBBLINE_KEYS: KEY })).toThrow(
    /^EBBLINE_KEYS: write each key after its endpoint(?!.*Secret)/,
  );
});

test.each([
  [{ endpoint: `https://me:${KEY}@cluster.invalid/v1` }, 'with no password'],
  [{ endpoint: `https://cluster.invalid/v1?key=${KEY}` }, 'with no password'],
  [{ api_key: KEY }, 'a study holds no key'],
  [{ model: undefined }, 'needs a "model"'],
  [{ adapters: ['./lora'] }, 'takes no "adapters"'],
])('a stage with %j is refused', (fields, words) => {
  const stages = [{ name: 'base', endpoint: 'https://cluster.invalid/v1', model: 'base', ...fields }];
  expect(() => checkStudy({ stages, tasks }, 'study', BENCHMARK_NAMES)).toThrow(new RegExp(`^(?!.*Secret).*${words}`));
});
