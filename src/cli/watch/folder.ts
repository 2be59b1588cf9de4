/** Looks at the folder of a running trainer, again and again, and tells which checkpoints have stopped changing. */
import { stat } from 'node:fs/promises';
import { join } from 'node:path';
import type { Folder } from '../../data/files';
import { trainerState } from '../../models/trainer/same-run';
import { messageOf } from '../../common/errors';
import { soleRunIn, treeAt } from '../training-folder';

export interface Sighting {
  folder: Folder;
  /** The names, sizes and times of its files. */
  version: string;
  /** It has not changed since the look before. */
  isSettled: boolean;
}

async function versionOf({ label, names }: Folder): Promise<string> {
  const files = await Promise.all(names.map((name) => stat(join(label, name)).catch(() => undefined)));
  return JSON.stringify(files.flatMap((file, at) => (file?.isFile() ? [[names[at], file.size, file.mtimeMs]] : [])));
}

export class WatchedFolder {
  /** The checkpoints that are there now, in the order of training. */
  present: Sighting[] = [];
  /** The path of every checkpoint that was ever there, in the same order. */
  readonly seen = new Set<string>();

  /** Why the last look failed. */
  private fault?: string;

  constructor(private readonly path: string) {}

  async look(): Promise<void> {
    const earlier = this.fault;
    this.fault = undefined;
    const folders = await this.list().catch((error: unknown) => {
      // A checkpoint can be deleted in the middle of the listing, so only a fault that stays is one.
      this.fault = messageOf(error);
      if (this.fault === earlier) throw error;
    });
    if (!folders) return void (this.present = this.present.map((one) => ({ ...one, isSettled: false })));
    const before = new Map(this.present.map(({ folder, version }) => [folder.label, version]));
    const versions = await Promise.all(folders.map(versionOf));
    this.present = folders.map((folder, at) => ({
      folder,
      version: versions[at]!,
      isSettled: before.get(folder.label) === versions[at],
    }));
    for (const { label } of folders) this.seen.add(label);
  }

  has(path: string): boolean {
    return this.present.some(({ folder }) => folder.label === path);
  }

  /** Whether the trainer has saved its last step, and nothing is being written. */
  async hasEnded(): Promise<boolean> {
    const states = await Promise.all(this.present.map(({ folder }) => trainerState(folder)));
    return (
      states.findLast(({ step }) => step !== undefined)?.isLast === true &&
      this.present.every(({ isSettled }) => isSettled)
    );
  }

  private async list(): Promise<Folder[]> {
    const top = await treeAt(this.path);
    // Each sighting is scored as a step of the training, which an export is not.
    return (top && (await soleRunIn(top, this.path)))?.stages.filter(({ isOneFile }) => !isOneFile) ?? [];
  }
}
