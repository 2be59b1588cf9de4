import { mkdirSync, readFileSync, rmdirSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { writeExportFolder } from '../../src/cli/targets';
import { scratch } from '../support/paths';

test('an export that ends between two files leaves a folder that the next one takes', async () => {
  const folder = scratch();
  const exportOf = (content: string, ...names: string[]) =>
    writeExportFolder(folder, new Map(names.map((name) => [name, content])));
  await exportOf('first', 'a', 'c');
  // No file can be renamed onto a folder.
  mkdirSync(join(folder, 'b'));
  await expect(exportOf('second', 'a', 'b', 'c')).rejects.toThrow('cannot be written');
  rmdirSync(join(folder, 'b'));
  await exportOf('third', 'a', 'b', 'c');
  expect(['a', 'b', 'c'].map((name) => readFileSync(join(folder, name), 'utf8'))).toEqual(['third', 'third', 'third']);
});
