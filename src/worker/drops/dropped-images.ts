/** A draft's images, each at the path in its study that it stands for. `image-places.ts` decides that path. */
import { matchByPath, type DroppedFile } from '../../data/drop';
import { blobFile, type FileStamp, type SourceFile } from '../../data/files';
import { joinPath } from '../../data/references';
import { isImageFile } from '../../data/tables/formats';
import { groupBy } from '../../common/groups';
import { imageKey } from '../../tasks/outputs/matching';
import { folded } from '../../common/spelling';

interface Placed {
  image: DroppedFile;
  /** The tables that it came with, or was dropped for. */
  tables: readonly string[];
}

export const isImage = ({ path }: DroppedFile): boolean => isImageFile(path);

const opened = new WeakMap<Blob, SourceFile>();

/** Returns the same object each time, so that an image is hashed once. */
function open({ path, file }: DroppedFile): SourceFile {
  if (!opened.has(file)) opened.set(file, blobFile(joinPath('.', `./${path}`), file));
  return opened.get(file)!;
}

const keyOf = (reference: string): string => joinPath('.', reference).normalize();

export class DroppedImages {
  /** Drops of images that no task has named yet. */
  waiting: DroppedFile[][] = [];
  private readonly placed = new Map<string, Placed>();
  private byFoldedPath?: Map<string, string[]>;
  private readonly byId = new Map<string, DroppedFile[]>();

  constructor(images: readonly DroppedFile[] = []) {
    this.add(images);
  }

  get isEmpty(): boolean {
    return this.byId.size === 0;
  }

  /** An added image can be shown and found by its hash. No path leads to it until it is placed. */
  add(images: readonly DroppedFile[]): void {
    for (const image of images) {
      const others = this.byId.get(imageKey(image.path))?.filter(({ path }) => path !== image.path) ?? [];
      this.byId.set(imageKey(image.path), [...others, image]);
    }
  }

  place(reference: string, image: DroppedFile, tables: readonly string[]): void {
    this.placed.set(keyOf(reference), { image, tables });
    this.byFoldedPath = undefined;
  }

  /** A table that comes with new images keeps none of its earlier ones. */
  forgetOf(table: string): void {
    for (const [key, { tables }] of this.placed) if (tables.includes(table)) this.placed.delete(key);
    this.byFoldedPath = undefined;
  }

  /** Takes a table's images from another draft, if that has every one that a run read. Returns whether it had. */
  async copyTable(from: DroppedImages, table: string, stamps: readonly FileStamp[]): Promise<boolean> {
    const theirs = [...from.placed].filter(([, { tables }]) => tables.includes(table));
    const images = theirs.map(([, { image }]) => image);
    if (!(await new DroppedImages(images).holds(stamps))) return false;
    this.forgetOf(table);
    this.add(images);
    for (const [key, { image, tables }] of theirs) this.place(key, image, tables);
    return true;
  }

  /** Whether it has every image that a run read. */
  async holds(stamps: readonly FileStamp[]): Promise<boolean> {
    for (const { name, sha256 } of stamps) if (sha256 && !(await this.withHash(name, sha256))) return false;
    return true;
  }

  /** Rows that were written on Windows or macOS may spell a path in another letter case. */
  file(reference: string): SourceFile | undefined {
    const key = keyOf(reference);
    const alike = this.placed.has(key)
      ? [key]
      : (this.byFoldedPath ??= groupBy(this.placed.keys(), folded)).get(folded(key));
    return alike?.length === 1 ? open(this.placed.get(alike[0]!)!.image) : undefined;
  }

  /** Only images of that name are hashed. */
  async withHash(name: string, hash: string): Promise<DroppedFile | undefined> {
    for (const image of this.byId.get(imageKey(name)) ?? []) {
      const hashing = open(image).sha256();
      if ((await hashing.catch(() => undefined)) === hash) return image;
    }
    return undefined;
  }

  /** Imported answers know an image only by its id or its name. That is enough to show it, but not to score it. */
  withId(id: string): DroppedFile | undefined {
    const named = this.byId.get(imageKey(id)) ?? [];
    return named.length === 1 && !/[\\/]/.test(id) ? named[0] : matchByPath([id], named).get(id);
  }
}
