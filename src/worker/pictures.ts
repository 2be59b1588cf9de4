/** Small copies of the items' images, so that a result shows them after the dropped folder is gone. */
import { imagesIn } from '../requests/requests';
import type { TaskImages } from '../tasks/images';
import type { PreparedTask } from '../tasks/tasks';
import { readBlob, saveImage, type Database } from '../store/database';

const LONGEST_SIDE = 512;

async function shrink(bytes: Uint8Array<ArrayBuffer>): Promise<Blob> {
  const bitmap = await createImageBitmap(new Blob([bytes]));
  const scale = Math.min(1, LONGEST_SIDE / Math.max(bitmap.width, bitmap.height));
  const canvas = new OffscreenCanvas(Math.ceil(bitmap.width * scale), Math.ceil(bitmap.height * scale));
  const context = Object.assign(canvas.getContext('2d')!, { imageSmoothingQuality: 'high' });
  context.drawImage(bitmap, 0, 0, canvas.width, canvas.height);
  bitmap.close();
  return canvas.convertToBlob({ type: 'image/webp', quality: 0.85 });
}

export class Pictures {
  /** Where each image of the last plan can be read. */
  private sources = new Map<string, TaskImages>();

  constructor(private readonly database: Database) {}

  know(tasks: readonly PreparedTask[]): void {
    this.sources = new Map(
      tasks.flatMap(({ requests, images }) =>
        images ? imagesIn([...requests.values()]).map((hash) => [hash, images] as const) : [],
      ),
    );
  }

  /** Never downloads. A picture is only a convenience, so a failure gives undefined. */
  async get(hash: string): Promise<Blob | undefined> {
    try {
      const [kept, source] = [await readBlob(this.database, 'images', hash), this.sources.get(hash)];
      if (kept || !source || (await source.missing([hash])).bytes > 0) return kept;
      const picture = await shrink(await source.read(hash));
      await saveImage(this.database, hash, picture).catch(() => undefined);
      return picture;
    } catch {
      return undefined;
    }
  }

  async keepAll(): Promise<void> {
    for (const hash of [...this.sources.keys()]) await this.get(hash);
  }
}
