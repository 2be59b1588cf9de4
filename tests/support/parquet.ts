import { execFileSync } from 'node:child_process';
import { mkdirSync } from 'node:fs';
import { dirname } from 'node:path';

export const PYTHON = process.env.PYTHON ?? 'python3';

const SCRIPT = `
import sys, pyarrow.json, pyarrow.parquet
pyarrow.parquet.write_table(pyarrow.json.read_json(sys.argv[1]), sys.argv[2], row_group_size=int(sys.argv[3]))`;

/** JSON lines as pyarrow writes them in parquet. */
export function writeParquet(lines: string, path: string, groupRows: number) {
  mkdirSync(dirname(path), { recursive: true });
  execFileSync(PYTHON, ['-c', SCRIPT, lines, path, String(groupRows)]);
  return path;
}

/** As Thrift's compact protocol writes a whole number. */
function varint(value: number) {
  const bytes = [];
  for (let rest = 2 * value; bytes.length === 0 || rest > 0; rest = Math.floor(rest / 128)) {
    bytes.push((rest % 128) + (rest >= 128 ? 128 : 0));
  }
  return Buffer.from(bytes).toString('latin1');
}

/** A parquet file whose footer has `claim` wherever it had the 64-bit number `real`. */
export function withClaim(file: Buffer, real: number, claim: number) {
  const start = file.length - 8 - file.readUInt32LE(file.length - 8);
  // 0x16 opens the next field, where that is a 64-bit number.
  const footer = file
    .toString('latin1', start, file.length - 8)
    .replaceAll(`\x16${varint(real)}`, () => `\x16${varint(claim)}`);
  const ending = Buffer.from('....PAR1');
  ending.writeUInt32LE(footer.length);
  return Buffer.concat([file.subarray(0, start), Buffer.from(footer, 'latin1'), ending]);
}

/** A parquet file whose first page claims this size when unpacked. Its header grows into the page. */
export function withPageClaim(file: Buffer, claim: number) {
  const text = file.toString('latin1');
  // After the mark come the page's type and its size, each a 32-bit field.
  const [opening, size] = [text.slice(0, 7), /^[\x80-\xff]*./s.exec(text.slice(7))![0]];
  const header = opening + varint(claim) + text.slice(opening.length + size.length, 40);
  return Buffer.concat([Buffer.from(header, 'latin1'), file.subarray(header.length)]);
}
