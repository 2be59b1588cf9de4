import type { Engine, Precision } from '../requests/engine';
import type { Checkpoint } from '../models/checkpoint';
import { openEngine } from './engine';
import { openExportEngine } from './exports/engine';
import type { Runtime } from './runtime/runtime';
import type { ReadFile } from '../models/weights/weights';

/** Opens the engine that fits the checkpoint: the main one, or the one for ready-made ONNX exports. */
export async function startEngine(
  runtime: Runtime,
  blueprint: Checkpoint['blueprint'],
  read: ReadFile,
  precision: Precision,
  onShare?: (share: number) => void,
): Promise<Engine> {
  if (blueprint.kind === 'export') return openExportEngine(await runtime.withOrt(), blueprint, read, onShare);
  return openEngine(runtime, blueprint, read, precision, onShare);
}
