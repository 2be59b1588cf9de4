import { join } from 'node:path';
import Ajv from 'ajv';
import { expect, test } from 'vitest';
import { parseStudy } from '../../src/library';
import schema from '../../tools/vite/study-schema';
import { recorded } from '../support/lessons';
import { ROOT } from '../support/paths';
import { readJson, tinyStudy } from '../support/studies';

const isValid = new Ajv({ strict: true }).compile(schema);

test.each([
  ['the example', readJson(join(ROOT, 'public/example/study.json'))],
  ['pictures', recorded('pictures').study],
  ['languages', recorded('languages').study],
])('the schema and the parser both take %s', (_, study) => {
  expect(isValid(study), JSON.stringify(isValid.errors)).toBe(true);
  expect(parseStudy(JSON.stringify(study)).stages).toHaveLength(study.stages.length);
});

test.each([
  { precision: 'q2' },
  { limit: 0 },
  { limit: 1.5 },
  { stage: [] },
  { stages: [] },
  { stages: [{ model: './a' }] },
  { tasks: [{ name: 'a', benchmark: 'arc_hard' }] },
  { transfer: { source: 'en' } },
])('the schema and the parser both refuse %j', (change) => {
  expect(isValid(tinyStudy())).toBe(true);
  expect(isValid(tinyStudy(change))).toBe(false);
  expect(() => parseStudy(JSON.stringify(tinyStudy(change)))).toThrow();
});
