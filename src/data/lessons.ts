/** The lessons' files as the page gets them from its own site. */
import { Memo } from '../common/memo';
import type { DownloadStore } from '../store/downloads';
import { once, type FileStamp, type Folder, type SourceFile } from './files';
import { lessonPath } from './references';
import { remoteFile } from './remote/remote-file';
import { wholeFile } from './remote/url';
import type { LocalFiles } from './sources';

/** The keys are paths under `lessons/`. */
export interface LessonListing {
  /** The files of each checkpoint folder. A web server cannot list them. */
  folders: Record<string, FileStamp[]>;
  /** The query string that pins each file to its content, so that a tab never mixes two deployments. */
  pins: Record<string, string>;
}

export const notInLessons: LocalFiles['absent'] = (_, kind) =>
  `Ebbline comes with no such ${kind}. Copy the name from a lesson's study.`;

/** `root` is the address of `lessons/`. */
export function lessonsOnSite(root: string, list: () => Promise<LessonListing>, downloads: DownloadStore): LocalFiles {
  const listing = once(list);
  // Every stage reads the same few small files.
  const fetched = new Memo<SourceFile | undefined>(Infinity);

  async function file(label: string, stamp?: FileStamp): Promise<SourceFile | undefined> {
    const [path, { pins }] = [lessonPath(label)!, await listing()];
    if (!Object.hasOwn(pins, path)) return undefined;
    const url = root + path + pins[path];
    if (!stamp?.name.endsWith('.safetensors')) return fetched.get(label, () => wholeFile(url, label));
    const { size, sha256 } = stamp;
    const source = `Lesson: ${path.split('/')[0]}`;
    return remoteFile({ label, url, size, sha256 }, downloads.open({ id: sha256, size, source }));
  }

  async function folder(label: string): Promise<Folder | undefined> {
    const [path, { folders }] = [lessonPath(label)!, await listing()];
    if (!Object.hasOwn(folders, path)) return undefined;
    const stamps = new Map(folders[path]!.map((stamp) => [stamp.name, stamp]));
    return { label, names: [...stamps.keys()], file: (name) => file(`${label}/${name}`, stamps.get(name)) };
  }

  return { folder, file, absent: notInLessons };
}
