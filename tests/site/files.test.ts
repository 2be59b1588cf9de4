import { readdirSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { isPinned, isSiteFile } from '../../src/site/files';
import { DIST } from '../support/browser/pages-host';

test("the service worker keeps every asset of the build, and leaves alone a user's files under the same root", () => {
  const assets = readdirSync(join(DIST, 'assets')).map((name) => `assets/${name}`);
  expect(assets.length).toBeGreaterThan(10);
  expect(assets.filter((path) => !isPinned(path))).toEqual([]);

  const others = [
    'assets/quiz-20260101.csv',
    'assets/files-20260101.json',
    'assets/tuned/model-00000001.safetensors',
    'lessons/mine/study.json',
    'models/base/config.json',
    'local/study',
  ];
  expect(others.filter(isSiteFile)).toEqual([]);
});

test('no file of the build passes the 25 MiB that Cloudflare Pages allows', () => {
  const paths = readdirSync(DIST, { recursive: true }) as string[];
  expect(paths.filter((path) => statSync(join(DIST, path)).size > 25 * 2 ** 20)).toEqual([]);
});
