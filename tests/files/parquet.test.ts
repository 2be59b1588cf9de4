/** Our reading of parquet against pyarrow's, on files that pyarrow writes. */
import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { beforeAll, expect, test } from 'vitest';
import { blobFile } from '../../src/data/files';
import { openParquet } from '../../src/data/tables/parquet';
import { readTable } from '../../src/data/tables/table';
import { isInputError } from '../../src/common/errors';
import { range } from '../../src/common/numbers';
import { describeWith } from '../support/needs';
import { PYTHON, withClaim } from '../support/parquet';
import { scratch } from '../support/paths';
import { readJson } from '../support/studies';

const PAGED = { data_page_size: 64, write_batch_size: 7, row_group_size: 40 };
const WRITINGS = {
  ...Object.fromEntries(
    ['none', 'snappy', 'gzip', 'brotli', 'zstd', 'lz4'].map((compression) => [compression, { compression }]),
  ),
  'no dictionary': { use_dictionary: false },
  'a dictionary that overflows': { ...PAGED, dictionary_pagesize_limit: 32 },
  'v2 pages': { ...PAGED, data_page_version: '2.0', compression: 'zstd' },
  'v2 pages without a dictionary': { ...PAGED, data_page_version: '2.0', use_dictionary: false },
  'a page index': { ...PAGED, write_page_index: true },
  'a page index and v2 pages': { ...PAGED, write_page_index: true, data_page_version: '2.0', use_dictionary: false },
  'delta encodings': {
    use_dictionary: false,
    column_encoding: {
      id: 'DELTA_BINARY_PACKED',
      text: 'DELTA_BYTE_ARRAY',
      raw: 'DELTA_LENGTH_BYTE_ARRAY',
      share: 'BYTE_STREAM_SPLIT',
    },
  },
  'older lists and times': { use_compliant_nested_type: false, use_deprecated_int96_timestamps: true },
  'no statistics, and checksums': { write_statistics: false, write_page_checksum: true, store_schema: false },
};

const WRITE = `
import datetime, decimal, json, os, sys, pyarrow as pa, pyarrow.parquet as pq
os.chdir(sys.argv[1])
N = 100
def column(make, type=None):
    return pa.array([None if row % 7 == 3 else make(row) for row in range(N)], type)
picture = lambda row: bytes([255, row, 0])
table = pa.table({
    'id': pa.array(range(N)),
    'text': column(lambda row: f'Größe {row % 30}'),
    'large': column(lambda row: 2**62 + row),
    'unsigned': column(lambda row: 2**64 - 1 - row, pa.uint64()),
    'small': column(lambda row: row - 50, pa.int8()),
    'share': column(lambda row: row / 8 if row % 5 else float('nan')),
    'price': column(lambda row: decimal.Decimal(row) / 10, pa.decimal128(5, 2)),
    'flag': column(lambda row: row % 2 == 0),
    'day': column(lambda row: datetime.date(2020, 1, 1 + row % 28)),
    'time': column(lambda row: datetime.datetime(2020, 1, 1, 12, row % 60)),
    'raw': column(lambda row: f'é{row}'.encode()),
    'kind': column(lambda row: 'ab'[row % 2]).dictionary_encode(),
    'nothing': pa.nulls(N),
    'lists': column(lambda row: [[row, None], [], None][: row % 4], pa.large_list(pa.list_(pa.int64()))),
    'record': column(lambda row: {'constructor': row, 'image': {'bytes': row}, 'answers': [{'answer': 'x'}, None][: row % 3]}),
    'map': column(lambda row: [('k', row)], pa.map_(pa.string(), pa.int64())),
    'image': column(lambda row: {'path': None, 'bytes': picture(row)}, pa.struct({'path': pa.string(), 'bytes': pa.binary()})),
    'others': column(lambda row: [{'bytes': picture(row)}]),
})
for name, options in json.loads(sys.argv[2]).items():
    pq.write_table(table, name + '.parquet', **options)

def plain(value):
    if isinstance(value, dict): return {key: plain(member) for key, member in value.items()}
    if isinstance(value, list): return [plain(member) for member in value]
    if isinstance(value, datetime.datetime): return value.isoformat(timespec='milliseconds') + 'Z'
    if isinstance(value, datetime.date): return value.isoformat()
    if isinstance(value, decimal.Decimal): return float(value)
    if isinstance(value, bytes): return value.decode()
    if isinstance(value, int) and value > 2**53: return str(value)
    return None if value != value else value
rows = pq.read_table('none.parquet').drop_columns(['image', 'others']).to_pylist(maps_as_pydicts='strict')
json.dump(plain(rows), open('expected.json', 'w'))

with pq.ParquetWriter('empty groups.parquet', table.schema) as writer:
    for part in [table.slice(0, 0), table.slice(0, 50), table.slice(0, 0), table.slice(50)]:
        writer.write_table(part)
pq.write_table(table.slice(0, 0), 'no rows.parquet')
pq.ParquetWriter('no groups.parquet', table.schema).close()
pq.write_table(pa.table({'id': range(N), 'image': column(picture)}), 'bare images.parquet', write_page_index=True, row_group_size=40)
pq.write_table(pa.table({'id': [0], 'image': pa.array([{'path': 'a.jpg', 'bytes': None}], table['image'].type)}), 'paths.parquet')
pq.write_table(pa.table({'id': [0], 'ID': [1]}), 'twins.parquet')
pq.write_table(pa.table({'id': range(N)}), 'ids.parquet', compression='none')
pq.write_table(pa.table({'id': range(N)}), 'v2 ids.parquet', compression='none', data_page_version='2.0')`;

describeWith(['pyarrow'], 'parquet', () => {
  const folder = scratch();
  beforeAll(() => void execFileSync(PYTHON, ['-c', WRITE, folder, JSON.stringify(WRITINGS)]));

  const bytesOf = (name: string) => readFileSync(join(folder, `${name}.parquet`));
  const fileOf = (bytes: Uint8Array) => blobFile('t.parquet', new Blob([bytes]));
  const rowsOf = async (bytes: Uint8Array) =>
    (await readTable(fileOf(bytes), [['id']])).map(({ cells }) => Object.fromEntries(cells));
  const readable = [...Object.keys(WRITINGS), 'empty groups'];

  test.each(readable)("with %s has pyarrow's rows", async (name) => {
    expect(JSON.stringify(await rowsOf(bytesOf(name)))).toBe(JSON.stringify(readJson(join(folder, 'expected.json'))));
  });

  test.each([...readable, 'bare images'])('with %s has its images', async (name) => {
    const { images } = await openParquet(fileOf(bytesOf(name)));
    const found = [];
    for (const row of range(100)) found.push(await images.read(row));
    expect(found).toEqual(range(100).map((row) => (row % 7 === 3 ? undefined : new Uint8Array([255, row, 0]))));
  });

  test('with only the paths of its images names their files', async () => {
    expect(await rowsOf(bytesOf('paths'))).toEqual([{ id: 0, image: 'a.jpg' }]);
  });

  test.each([
    ['no rows', () => bytesOf('no rows'), 'the file has no rows'],
    ['no row groups', () => bytesOf('no groups'), 'the file has no rows'],
    ['no bytes', () => new Uint8Array(), 'it is empty or cut off'],
    ['its end cut off', () => bytesOf('none').subarray(0, -3), 'it is cut off, encrypted, or another kind of file'],
    ['its start cut off', () => bytesOf('ids').subarray(900), 'a column lies outside the file'],
    ['columns that differ only in case', () => bytesOf('twins'), 'two columns are named "id"'],
    [
      'fewer values than it claims',
      () => withClaim(bytesOf('ids'), 100, 101),
      'a column has fewer values than its rows',
    ],
  ])('with %s is refused', async (_, bytes, message) => {
    await expect(rowsOf(bytes())).rejects.toThrow(message);
  });

  test('with a page header that lacks a length is refused', async () => {
    const bytes = Buffer.from(bytesOf('v2 ids'));
    // The page's rows, and its encoding, which runs on into the next field once its top bit is set.
    bytes[bytes.indexOf('150015c80115', 'hex') + 6] = 0xf8;
    await expect(rowsOf(bytes)).rejects.toThrow('a page has no size');
  });

  test('with any byte changed gives rows or an input error', () => {
    const files = ['snappy', 'v2 pages', 'delta encodings', 'ids'].map(bytesOf);
    return fc.assert(
      fc.asyncProperty(fc.nat(files.length - 1), fc.noBias(fc.nat()), fc.nat(255), async (file, place, byte) => {
        const bytes = Uint8Array.from(files[file]);
        bytes[place % bytes.length] = byte;
        return rowsOf(bytes).then(Array.isArray, isInputError);
      }),
      { numRuns: 200 },
    );
  });
});
