/** The GGUF files that tools/make_gguf_fixtures.py wrote with llama.cpp. */
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { FIXTURES } from '../paths';
import { write } from '../studies';
import { caseNamed, checkpointWith } from './architectures';

export const GGUF = join(FIXTURES, 'gguf');
export const [UNQUANTIZED, QUANTIZED] = [join(GGUF, 'llama.gguf'), join(GGUF, 'llama.Q2_K.gguf')];

/** The checkpoint that those two were made from. */
export const sourceCheckpoint = () => checkpointWith(caseNamed('llama').configs[4]);

/** A copy of a file, in which `edit` changes the bytes that follow the first `mark`. */
export function patched(path: string, mark: string, edit: (after: Buffer) => unknown) {
  const bytes = readFileSync(path);
  edit(bytes.subarray(bytes.indexOf(mark) + Buffer.byteLength(mark)));
  return write('patched.gguf', bytes);
}
