/** The lessons' files as the page gets them from its own site. */
import { Memo } from '../common/memo';
import type { DownloadStore } from '../store/downloads';
import { once, type FileStamp, type SourceFile } from './files';
import { lessonPath } from './references';
import { remoteFile } from './remote/remote-file';
import type { LocalFiles } from './sources';
import { wholeFile } from './remote/url';

/** By paths under `lessons/`. */
export interface LessonListing {
  /** The files of each checkpoint folder. A web server cannot list them. */
  folders: Record<string, FileStamp[]>;
  /** Each file's query, which names its content. A tab then never mixes the files of two deployments. */
  pins: Record<string, string>;
}

export const notInLessons: LocalFiles['absent'] = (_, kind) =>
  `Ebbline comes with no such ${kind}. Copy the name from a lesson's study.`;

/** `root` is the address of `lessons/`. */
export function lessonsOnSite(
  root: string,
  listing: () => Promise<LessonListing>,
  downloads: DownloadStore,
): LocalFiles {
  // Every stage reads the same few small files.
  const fetched = new Memo<SourceFile | undefined>(Infinity);
  const listed = once(async () => {
    const { folders, pins } = await listing();
    return { folders: new Map(Object.entries(folders)), pins: new Map(Object.entries(pins)) };
  });

  async function addressOf(reference: string): Promise<string | undefined> {
    const path = lessonPath(reference)!;
    const pin = (await listed()).pins.get(path);
    return pin && root + path + pin;
  }

  async function file(reference: string): Promise<SourceFile | undefined> {
    const url = await addressOf(reference);
    return url ? fetched.get(reference, () => wholeFile(url, reference)) : undefined;
  }

  async function member(label: string, stamp: FileStamp | undefined): Promise<SourceFile | undefined> {
    if (!stamp?.name.endsWith('.safetensors')) return stamp && file(label);
    const { size, sha256 } = stamp;
    const source = `Lesson: ${lessonPath(label)!.split('/')[0]}`;
    return remoteFile(
      { label, url: (await addressOf(label))!, size, sha256 },
      downloads.open({ id: sha256, size, source }),
    );
  }

  return {
    async folder(label) {
      const stamps = (await listed()).folders.get(lessonPath(label)!);
      const named = new Map(stamps?.map((stamp) => [stamp.name, stamp]));
      return stamps && { label, names: [...named.keys()], file: (name) => member(`${label}/${name}`, named.get(name)) };
    },
    file,
    absent: notInLessons,
  };
}
