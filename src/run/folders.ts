/** Opens each model and adapter once, however many stages use it. */
import { once, type Folder, type Sources } from '../data/files';
import { openAdapter, recordedBase, type Adapter } from '../engine/checkpoint/adapter';
import type { Assembly } from '../engine/checkpoint/assembly';
import { openModel, type Checkpoint } from '../engine/checkpoint/checkpoint';
import { ggufFile } from '../engine/checkpoint/conversions';
import { openExport } from '../engine/exports/export';
import type { Precision } from '../requests/engine';

/** What is asked of it is kept. */
export interface OpenFolder {
  folder: Folder;
  recordedBase(): Promise<string | undefined>;
  asAdapter(): Promise<Adapter>;
  asModel(): Promise<Assembly>;
  asExport(precision: Precision): Promise<Checkpoint | undefined>;
}

/** Folders by their reference. A caller that plans again and again keeps one, and spares the Hub. */
export type OpenStages = Map<string, Promise<OpenFolder>>;

async function openFolder(reference: string, sources: Sources): Promise<OpenFolder> {
  if (reference.endsWith('.gguf')) throw ggufFile(reference);
  const folder = await sources.folder(reference);
  const exports = new Map<Precision, Promise<Checkpoint | undefined>>();
  return {
    folder,
    recordedBase: once(() => recordedBase(folder)),
    asAdapter: once(() => openAdapter(folder)),
    asModel: once(() => openModel(folder)),
    asExport(precision) {
      if (!exports.has(precision)) exports.set(precision, openExport(folder, precision));
      return exports.get(precision)!;
    },
  };
}

/** A folder that fails is forgotten, so that it is read anew once the user has mended it. */
export type WithFolder = <T>(reference: string, use: (opened: OpenFolder) => Promise<T>) => Promise<T>;

export function foldersIn(sources: Sources, known: OpenStages): WithFolder {
  return async (reference, use) => {
    if (!known.has(reference)) known.set(reference, openFolder(reference, sources));
    try {
      return await use(await known.get(reference)!);
    } catch (error) {
      known.delete(reference);
      throw error;
    }
  };
}
