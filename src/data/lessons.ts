/** The lessons' files as the page gets them from its own site. */
import type { DownloadStore } from '../store/downloads';
import { once, type FileStamp, type SourceFile } from './files';
import { lessonPath } from './references';
import { remoteFile } from './remote-file';
import type { LocalFiles } from './sources';
import { wholeFile } from './url';

/** The files of each checkpoint folder, by its path. A web server cannot list them. */
export type LessonListing = Record<string, FileStamp[]>;

export const notInLessons: LocalFiles['absent'] = (_, kind) =>
  `Ebbline comes with no such ${kind}. Copy the name from a lesson's study.`;

/** `root` is the address of `lessons/`. */
export function lessonsOnSite(root: string, listing: LessonListing, downloads: DownloadStore): LocalFiles {
  // Every stage reads the same few small files.
  const fetched = new Map<string, () => Promise<SourceFile | undefined>>();
  const addressOf = (reference: string): string =>
    root + lessonPath(reference)!.split('/').map(encodeURIComponent).join('/');

  function file(reference: string): Promise<SourceFile | undefined> {
    if (!fetched.has(reference))
      fetched.set(
        reference,
        once(() => wholeFile(addressOf(reference), reference)),
      );
    return fetched.get(reference)!();
  }

  async function member(label: string, stamp: FileStamp | undefined): Promise<SourceFile | undefined> {
    if (!stamp?.name.endsWith('.safetensors')) return stamp && file(label);
    const { size, sha256 } = stamp;
    return remoteFile({ label, url: addressOf(label), size, sha256 }, downloads.open({ id: sha256, size }));
  }

  return {
    async folder(label) {
      const stamps = new Map(Object.entries(listing)).get(lessonPath(label)!);
      const named = new Map(stamps?.map((stamp) => [stamp.name, stamp]));
      return stamps && { label, names: [...named.keys()], file: (name) => member(`${label}/${name}`, named.get(name)) };
    },
    file,
    absent: notInLessons,
  };
}
