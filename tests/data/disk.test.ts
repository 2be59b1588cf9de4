import { createHash } from 'node:crypto';
import { rmSync } from 'node:fs';
import { expect, test } from 'vitest';
import { diskFile } from '../../src/data/disk-node';
import { write } from '../support/studies';

test.each([1e3, 51e6])('a file of %d bytes has its SHA-256, or names itself once it is gone', async (length) => {
  const bytes = Buffer.alloc(length, 'weights');
  const [kept, gone] = [write('a.bin', bytes), write('b.bin', bytes)];
  expect(await (await diskFile(kept, 'a')).sha256()).toBe(createHash('sha256').update(bytes).digest('hex'));
  const opened = await diskFile(gone, 'b');
  rmSync(gone);
  await expect(opened.sha256()).rejects.toThrow('b: the file was removed');
});
