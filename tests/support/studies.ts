import { readFileSync, writeFileSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { FIXTURES, scratch } from './paths';

export const readJson = (path: string) => JSON.parse(readFileSync(path, 'utf8'));

export function write(name: string, content: string | Uint8Array | object, folder = scratch()) {
  const isRaw = typeof content === 'string' || content instanceof Uint8Array;
  writeFileSync(join(folder, name), isRaw ? content : JSON.stringify(content));
  return join(folder, name);
}

/** The study at `path` with its paths made absolute, so that a changed copy can lie anywhere. */
export function portable(path: string) {
  const isPath = (value: unknown) => typeof value === 'string' && value.startsWith('./');
  return JSON.parse(readFileSync(path, 'utf8'), (_, value) => (isPath(value) ? resolve(dirname(path), value) : value));
}

export const tinyStudy = (change: object = {}) => ({ ...portable(join(FIXTURES, 'tiny.study.json')), ...change });

export const tinyExpected = (precision: string) => readJson(join(FIXTURES, `expected/tiny.${precision}.json`)).items;
