import fc from 'fast-check';
import { expect, test } from 'vitest';
import { blobFile } from '../../src/data/files';
import { BYTES_PER_VALUE, readHeader, valuesIn } from '../../src/models/weights/safetensors';
import { InputError } from '../../src/common/errors';
import { safetensors } from '../support/models/checkpoints';

const WIDTHS = { ...BYTES_PER_VALUE, BOOL: 1, F8_E4M3: 1, I64: 8 };

function withHeader(json: string | Buffer, dataBytes = 0) {
  const text = Buffer.from(json);
  return Buffer.concat([Buffer.from(BigUint64Array.of(BigInt(text.length)).buffer), text, Buffer.alloc(dataBytes)]);
}

/** It fails on a read past the file's end, which is what a huge allocation would take. */
function headerOf(bytes: Uint8Array) {
  const file = blobFile('m.safetensors', new Blob([bytes]));
  const read = (start, end) => (expect(end).toBeLessThanOrEqual(bytes.length), file.read(start, end));
  return readHeader({ ...file, read });
}

const tensor = fc.record({
  name: fc.oneof(fc.string({ unit: 'grapheme' }), fc.constantFrom('__proto__', 'constructor', '0', '[{"')),
  dtype: fc.constantFrom(...Object.keys(WIDTHS)),
  // Scalars and empty tensors too.
  shape: fc.array(fc.nat(3), { maxLength: 3 }),
  place: fc.nat(),
});

/** The header's order is not the data's, and it may be padded with spaces. */
const validFile = fc
  .tuple(
    fc.uniqueArray(tensor, { selector: ({ name }) => name, maxLength: 6 }),
    fc.option(fc.dictionary(fc.string(), fc.string(), { maxKeys: 2 })),
    fc.nat(7),
  )
  .map(([tensors, metadata, padding]) => {
    let end = 0;
    const placed = tensors.map((own) => ({
      ...own,
      data_offsets: [end, (end += valuesIn(own.shape) * WIDTHS[own.dtype])],
    }));
    const entries = placed
      .toSorted((a, b) => a.place - b.place)
      .map(({ name, dtype, shape, data_offsets }) => [name, { dtype, shape, data_offsets }]);
    const text = (entries) => JSON.stringify(Object.fromEntries([['__metadata__', metadata], ...entries]));
    const fileWith = (entries) => withHeader(text(entries) + ' '.repeat(padding), end);
    const bytes = fileWith(entries);
    const expected = placed.map(({ name, dtype, shape, data_offsets: [start] }) => [
      name,
      { dtype, shape, start: bytes.length - end + start },
    ]);
    return { bytes, entries, fileWith, expected: new Map(expected) };
  });

test('a valid header gives its tensors', async () => {
  await fc.assert(
    fc.asyncProperty(validFile, async ({ bytes, expected }) => void expect(await headerOf(bytes)).toEqual(expected)),
    { numRuns: 300 },
  );
});

test('a file that is cut off anywhere, or goes on, says so', async () => {
  await fc.assert(
    fc.asyncProperty(validFile, fc.nat(), async ({ bytes }, at) => {
      await expect(headerOf(bytes.subarray(0, at % bytes.length))).rejects.toThrow(
        'm.safetensors: the file is cut off',
      );
      await expect(headerOf(Buffer.concat([bytes, Buffer.alloc(1 + (at % 9))]))).rejects.toThrow('the file goes on');
    }),
    { numRuns: 300 },
  );
});

test('an offset that is moved is always refused', async () => {
  const step = fc.constantFrom(-8, -4, -1, 0.5, 1, 2, 8, 2 ** 32, 2 ** 64);
  const ends = fc.constantFrom([1, 0], [0, 1], [1, 1]);
  await fc.assert(
    fc.asyncProperty(validFile, fc.nat(), step, ends, async ({ entries, fileWith }, at, step, ends) => {
      const [name, entry] = entries[at % entries.length] ?? [];
      // An empty tensor may lie between any two others.
      fc.pre(entry !== undefined && valuesIn(entry.shape) > 0);
      const data_offsets = entry.data_offsets.map((offset, end) => offset + step * ends[end]);
      const moved = fileWith(entries.with(at % entries.length, [name, { ...entry, data_offsets }]));
      await expect(headerOf(moved)).rejects.toThrow(InputError);
    }),
    { numRuns: 500 },
  );
});

async function expectSound(bytes: Uint8Array) {
  const outcome = await headerOf(bytes).catch((error) => error);
  if (outcome instanceof Error) return void expect(outcome).toBeInstanceOf(InputError);
  const ranges = [...outcome.values()]
    .filter(({ dtype }) => Object.hasOwn(BYTES_PER_VALUE, dtype))
    .map(({ dtype, shape, start }) => [start, start + valuesIn(shape) * BYTES_PER_VALUE[dtype]])
    .sort((a, b) => a[0] - b[0] || a[1] - b[1]);
  const edges = [8 + Buffer.from(bytes).readUInt32LE(), ...ranges.flat(), bytes.length];
  expect(edges).toEqual(edges.toSorted((a, b) => a - b));
}

test('any changed byte or field gives an input error, or tensors that lie apart within the data', async () => {
  const byte = fc.oneof(fc.nat(255), fc.integer({ min: 48, max: 57 }));
  const changes = fc.array(fc.tuple(fc.nat(), byte), { minLength: 1, maxLength: 3 });
  await fc.assert(
    fc.asyncProperty(validFile, changes, ({ bytes }, changes) =>
      expectSound(changes.reduce((soFar, [at, byte]) => soFar.with(at % bytes.length, byte), Uint8Array.from(bytes))),
    ),
    { numRuns: 1000 },
  );
  const field = fc.constantFrom('dtype', 'shape', 'data_offsets');
  const value = fc.oneof(fc.jsonValue(), fc.array(fc.maxSafeNat()), fc.constantFrom('F32', 'toString'));
  await fc.assert(
    fc.asyncProperty(validFile, field, value, ({ entries: [[name, entry] = ['a'], ...rest], fileWith }, field, value) =>
      expectSound(fileWith([[name, { ...entry, [field]: value }], ...rest])),
    ),
    { numRuns: 500 },
  );
});

const at = (...data_offsets: number[]) => ({ dtype: 'F16', shape: [1], data_offsets });
const stating = (length: number) =>
  Buffer.concat([Buffer.from(BigUint64Array.of(BigInt(length)).buffer), Buffer.from('{}')]);

test.each([
  ['the tensor b comes after a gap', safetensors({ a: at(0, 2), b: at(4, 6) }, Buffer.alloc(6))],
  ['the tensor b overlaps another', safetensors({ a: at(0, 2), b: at(0, 2) }, Buffer.alloc(2))],
  ['its header is damaged at the tensor a', safetensors({ a: at(0, 2, 4) }, Buffer.alloc(2))],
  ['its header is damaged', withHeader(Buffer.from('{"__metadata__":{"a":"\xff"}}', 'latin1'))],
  ['its header is damaged', withHeader(' null')],
  ['its header is damaged', withHeader(`{"__metadata__":${'['.repeat(1e6)}${']'.repeat(1e6)}}`)],
  ['its header of 11 MB is past the limit of 10 MB', stating(11e6)],
  ['this is not a safetensors file', stating(2 ** 60)],
])('a file is refused because %s', async (cause, bytes) => {
  await expect(headerOf(bytes)).rejects.toThrow(`m.safetensors: ${cause}.`);
});
