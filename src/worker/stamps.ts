/** The hashes of the files that a run read. They let the page recognize those files under any name. */
import { hasContent } from '../data/drop';
import type { FileStamp, Folder } from '../data/files';
import { groupBy } from '../common/groups';
import { imagesIn } from '../requests/requests';
import { BORROWED_FILES } from '../models/trainer/borrowed-files';
import type { Result } from '../result/result';
import { isSame } from '../common/same';

export type Stamps = Map<string, FileStamp[]>;

const IMAGES = 'An image of ';

/** The key for a table's images. The page shows it as the subject of a sentence when one of them has changed. */
export const imagesKey = (table: string): string => IMAGES + table;

/** An image that was missing has an empty hash. */
function imageStamps({ study, tasks }: Pick<Result, 'study' | 'tasks'>): [string, FileStamp[]][] {
  const hasModel = study.stages.some(({ outputs }) => !outputs);
  const local = [...study.tasks.keys()].filter((task) => hasModel && study.tasks[task]!.data !== undefined);
  return Array.from(
    groupBy(local, (task) => study.tasks[task]!.data!),
    ([table, own]): [string, FileStamp[]] => [
      imagesKey(table),
      own
        .flatMap((task) => tasks[task]!.items)
        .flatMap(({ image, requests }) => (image ? { name: image, size: 0, sha256: imagesIn(requests)[0] ?? '' } : [])),
    ],
  ).filter(([, stamps]) => stamps.length > 0);
}

/** The keys are the study's references, and `imagesKey` of each table that has images. */
export function stampsOf(result: Pick<Result, 'study' | 'provenance' | 'tasks'>): Stamps {
  const { stages, tasks } = result.provenance;
  const data = tasks.flatMap(({ data, shotData }) => (shotData ? [data, shotData] : [data]));
  return new Map([
    ...stages.flatMap(({ sources }) =>
      sources.map(({ reference, files }): [string, FileStamp[]] => [reference, files]),
    ),
    ...data.map(({ name, size, sha256 }): [string, FileStamp[]] => [name, [{ name, size, sha256 }]]),
    ...imageStamps(result),
  ]);
}

/** Returns the keys whose content differs. A different sample of images does not count as a change. */
export function changedSince(earlier: Stamps, now: Stamps): string[] {
  return [...now.keys()].filter((key) => {
    const [before = [], after] = [earlier.get(key), now.get(key)!];
    if (!key.startsWith(IMAGES)) return before.length > 0 && after.length > 0 && !isSame(before, after);
    const hashes = new Map(before.map(({ name, sha256 }) => [name, sha256]));
    return after.some(({ name, sha256 }) => (hashes.get(name) || sha256) !== sha256);
  });
}

/** Compares a folder with a checkpoint's stamps, less the files that were borrowed from its run or its base. */
export function holdsOwnPart(folder: Folder, stamps: readonly FileStamp[]): Promise<boolean> {
  const isBorrowed = ({ name }: FileStamp): boolean => BORROWED_FILES.includes(name) && !folder.names.includes(name);
  const own = stamps.filter((stamp) => !isBorrowed(stamp));
  // A browser cannot read a dropped file once it has been overwritten.
  return hasContent(folder, own).catch(() => false);
}
