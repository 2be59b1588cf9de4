import { createHash } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { decodeImage } from '../../src/engine/images/decode';
import { resized } from '../../src/engine/images/resample';
import { FIXTURES } from '../support/paths';
import { readJson } from '../support/studies';

const bytesOf = (name: string) => new Uint8Array(readFileSync(join(FIXTURES, 'images', name)));
const stamp = ({ width, height, data }) => [
  width,
  height,
  createHash('sha256').update(data).digest('hex').slice(0, 12),
];
const expected = readJson(join(FIXTURES, 'images/expected.json'));

test.each(Object.entries(expected.decoded))('%s has the pixels that PIL gives', async (name, wanted) => {
  expect(stamp(await decodeImage(bytesOf(name)))).toEqual(wanted);
});

test.each(expected.resized)(
  "PIL's filter %i gives the same pixels at %i by %i",
  async (filter, width, height, hash) => {
    expect(stamp(resized(await decodeImage(bytesOf('plain.jpg')), width, height, filter))).toEqual([
      width,
      height,
      hash,
    ]);
  },
);

test('a broken image is refused, and the next one is read', async () => {
  const cut = (name: string) => bytesOf(name).slice(0, -150);
  const broken = [
    cut('plain.jpg'),
    cut('grey.png'),
    cut('transparent.webp'),
    bytesOf('refused.gif'),
    bytesOf('refused-cmyk.jpg'),
    bytesOf('expected.json'),
    new Uint8Array(),
  ];
  for (const bytes of broken) await expect(decodeImage(bytes)).rejects.toThrow(/cannot be decoded .*Save it again/);
  expect(process.exitCode ?? 0).toBe(0);
  for (const name of ['plain.jpg', 'grey.png', 'transparent.webp'])
    expect(stamp(await decodeImage(bytesOf(name)))).toEqual(expected.decoded[name]);
});

test('an image past the size limit is refused from its header', async () => {
  const bytes = bytesOf('grey.png');
  for (const offset of [16, 20]) new DataView(bytes.buffer).setUint32(offset, 30_000);
  await expect(decodeImage(bytes)).rejects.toThrow('past the limit of 64 megapixels');
});
