/** Trainers' folders made of the fixtures, and the page's workspace without a browser. */
import { cpSync, mkdirSync, readdirSync, readFileSync, rmSync, statSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { Workspace } from '../../../src/worker/workspace';
import { copyModel, editWeights, modelPath } from './checkpoints';
import { FIXTURES, scratch } from '../paths';
import { readJson, write } from '../studies';

export const BASE = modelPath('headless-f32');

export type Fill = (folder: string) => unknown;

export const adapter =
  (name: string, config = {}): Fill =>
  (folder) => {
    cpSync(join(FIXTURES, 'adapters', name), folder, { recursive: true });
    const own = readJson(join(folder, 'adapter_config.json'));
    write('adapter_config.json', { ...own, base_model_name_or_path: BASE, ...config }, folder);
  };

/** Models of different numbers differ in one bit, far from any tensor's start. */
export const model =
  (number: number): Fill =>
  (folder) =>
    editWeights(copyModel('headless-f32', {}, folder), (_, data) => (data[4000 + 4 * number] ^= 1));

export const files =
  (contents: Record<string, unknown>): Fill =>
  (folder) =>
    Object.entries(contents).forEach(([name, content]) => write(name, content, folder));

export const without =
  (...names: string[]): Fill =>
  (folder) =>
    names.forEach((name) => rmSync(join(folder, name)));

export const cut =
  (name: string): Fill =>
  (folder) => {
    const bytes = readFileSync(join(folder, name));
    write(name, bytes.subarray(0, Math.floor(bytes.length / 2)), folder);
  };

export const copied =
  (from: string, ...names: string[]): Fill =>
  (folder) =>
    names.forEach((name) => cpSync(join(from, name), join(folder, name)));

/** A folder named "run". Each key is a path in it, and "" is its top. */
export function runFolder(layout: Record<string, Fill | Fill[]>) {
  const top = join(scratch(), 'run');
  for (const [path, fills] of Object.entries(layout)) {
    mkdirSync(join(top, path), { recursive: true });
    for (const fill of [fills].flat()) fill(join(top, path));
  }
  return top;
}

/** As a browser hands these folders over. */
export function dropOf(...folders: string[]) {
  return folders.flatMap((folder) =>
    readdirSync(folder, { recursive: true, encoding: 'utf8' })
      .map((name) => join(folder, name))
      .filter((path) => statSync(path).isFile())
      .map((path) => ({ path: path.slice(dirname(folder).length), file: new Blob([readFileSync(path)]) })),
  );
}

export const newWorkspace = (around = {}) => Workspace.open({ key: 'draft' }, { access: {}, ...around });
