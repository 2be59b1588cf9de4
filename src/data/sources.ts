/** The order in which a reference is looked up: among local files first, as transformers does, then on the web. */
import { InputError } from '../common/errors';
import type { DownloadStore } from '../store/downloads';
import type { Folder, SourceFile, Sources } from './files';
import { datasetReference, hubReference, isUrl, lessonPath, type HubReference } from './references';
import { urlFile, urlFolder } from './remote/url';

/** The disk, what was dropped on the page, or the lessons' files. */
export interface LocalFiles {
  folder(reference: string): Promise<Folder | undefined>;
  file(reference: string): Promise<SourceFile | undefined>;
  /** What to tell the user if there is no such folder or file. */
  absent(reference: string, kind: 'folder' | 'file'): string;
}

export function combineSources(
  own: LocalFiles,
  lessons: LocalFiles,
  hub: (reference: HubReference) => Promise<Folder>,
  downloads: DownloadStore,
): Sources {
  const localFor = (reference: string): LocalFiles => (lessonPath(reference) === undefined ? own : lessons);
  return {
    async folder(reference) {
      const local = localFor(reference);
      const found = await local.folder(reference);
      if (found) return found;
      const id = hubReference(reference) ?? datasetReference(reference);
      if (id) return hub(id);
      if (isUrl(reference)) return urlFolder(reference, downloads);
      throw new InputError(`${reference}: ${local.absent(reference, 'folder')}`);
    },
    async file(reference) {
      const local = localFor(reference);
      const found = isUrl(reference) ? await urlFile(reference) : await local.file(reference);
      if (!found) throw new InputError(`${reference}: ${local.absent(reference, 'file')}`);
      return found;
    },
  };
}
