/** The images of all drops. Like checkpoints they are too large to keep, so they last as long as the tab. */
import { matchByPath, type DroppedFile } from '../../data/drop';
import { blobFile, type SourceFile } from '../../data/files';
import { baseName } from '../../data/references';
import { isImageFile } from '../../data/tables/formats';
import { imageKey } from '../../run/outputs/matching';
import { folded } from '../../spelling';

const nameOf = (path: string): string => folded(baseName(path));

export const isImage = ({ path }: DroppedFile): boolean => isImageFile(path);

export class DroppedImages {
  private readonly byName = new Map<string, DroppedFile[]>();
  private readonly opened = new WeakMap<Blob, SourceFile>();

  add(images: readonly DroppedFile[]): void {
    for (const image of images) {
      const others = this.byName.get(nameOf(image.path))?.filter(({ path }) => path !== image.path) ?? [];
      this.byName.set(nameOf(image.path), [...others, image]);
    }
  }

  clear(): void {
    this.byName.clear();
  }

  /** A folder may have been dropped under another name, so a file name that only one image has is enough. */
  find(reference: string): Blob | undefined {
    const named = this.byName.get(nameOf(reference)) ?? [];
    return (named.length === 1 ? named[0] : matchByPath([reference], named).get(reference))?.file;
  }

  /** The same object each time, so that it is hashed once. */
  file(reference: string): SourceFile | undefined {
    const blob = this.find(reference);
    if (blob && !this.opened.has(blob)) this.opened.set(blob, blobFile(reference, blob));
    return blob && this.opened.get(blob);
  }

  /** For showing alone: imported answers know an image by its id, which its file's name ends with. */
  findById(id: string): Blob | undefined {
    const isNamed = (name: string): boolean => imageKey(name) === imageKey(id);
    return this.find(id) ?? this.find([...this.byName.keys()].find(isNamed) ?? id);
  }
}
