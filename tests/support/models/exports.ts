import { cpSync } from 'node:fs';
import { join } from 'node:path';
import { assertParity } from '../parity';
import { FIXTURES, scratch } from '../paths';
import { readJson } from '../studies';

export const exportPath = (name: string) => join(FIXTURES, 'exports', name);

export const EXPORT_STUDY = exportPath('study.json');
export const EXPORTS = ['llama-int8', 'qwen2-q4'];
/** By stage: what onnxruntime returned in Python. */
export const EXPORT_EXPECTED = readJson(exportPath('expected.json'));

export function copyExport(name: string) {
  const folder = join(scratch(), name);
  cpSync(exportPath(name), folder, { recursive: true });
  return folder;
}

/**
 * `items` is by stage, task and item. In the int8 export, float32 noise now and then tips the rounding of an activation,
 * so a few of its values may stray. Cutting its passes, or sharing a cache between its choices, moves nearly all.
 */
export function assertExportParity([int8, q4]) {
  assertParity([q4], [EXPORT_EXPECTED.items[1]]);
  assertParity([int8], [EXPORT_EXPECTED.items[0]], { choice: 0.1, token: 1e-3 });
  const values = (tasks) => tasks.flat().flatMap(({ logLikelihoods }) => logLikelihoods);
  const [found, wanted] = [values(int8), values(EXPORT_EXPECTED.items[0])];
  const strays = found.filter((value, index) => Math.abs(value - wanted[index]) > 1e-3);
  if (strays.length > found.length / 4) throw new Error(`${strays.length} of ${found.length} int8 values stray`);
}
