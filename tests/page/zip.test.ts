import { Uint8ArrayReader, Uint8ArrayWriter, ZipReader } from '@zip.js/zip.js';
import { expect, test } from 'vitest';
import { scramble } from '../../src/common/numbers';
import { blobFile, CHUNK_BYTES } from '../../src/data/files';
import { zipOf } from '../../src/worker/zip';

test('a zip holds each byte of a large file, which is read a chunk at a time', async () => {
  const weights = new Uint8Array(Uint32Array.from({ length: 0.6 * CHUNK_BYTES }, (_, at) => scramble(at)).buffer);
  const [file, reads, shares] = [blobFile('weights', new Blob([weights])), [], []];
  const read = (start, end) => (reads.push(end - start), file.read(start, end));
  const files = new Map([
    ['empty.txt', blobFile('empty', new Blob())],
    ['model.safetensors', { ...file, read }],
  ]);
  const zip = await zipOf('top', files, (share) => shares.push(share));
  const reader = new ZipReader(new Uint8ArrayReader(new Uint8Array(await zip.arrayBuffer())), { checkSignature: true });
  const entries = await reader.getEntries();
  expect(entries.map(({ filename }) => filename)).toEqual(['top/empty.txt', 'top/model.safetensors']);
  expect(Buffer.compare(await entries[1].getData(new Uint8ArrayWriter()), weights)).toBe(0);
  expect(reads).toHaveLength(3);
  expect(shares.at(-1)).toBe(1);
});
