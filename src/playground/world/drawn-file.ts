/** Computes one of the files under `ebbline:playground/`. */
import { sha256 } from '../../common/hash';
import { once, type Bytes, type SourceFile } from '../../data/files';
import { TASK_NAMES } from '../settings';
import { drawScene } from './draw';
import { sceneNamed, TEST_IMAGES } from './gallery';
import { pngOf } from './png';
import { fileOf, testRows } from './test-set';

async function bytesAt(path: string): Promise<Bytes | undefined> {
  if (TEST_IMAGES.has(path)) return pngOf(drawScene(sceneNamed(path)));
  const task = TASK_NAMES.find((name) => fileOf(name) === path);
  const lines = task && testRows(task).map((row) => `${JSON.stringify(row)}\n`);
  return lines && new TextEncoder().encode(lines.join(''));
}

export async function drawnFile(label: string, path: string): Promise<SourceFile | undefined> {
  const bytes = await bytesAt(path);
  if (!bytes) return undefined;
  const read = async (start: number, end: number): Promise<Bytes> => bytes.slice(start, end);
  return { label, size: bytes.length, read, sha256: once(() => sha256(bytes)) };
}
