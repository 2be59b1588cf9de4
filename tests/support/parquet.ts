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
