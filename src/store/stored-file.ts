/**
 * How a file lies in IndexedDB. It is a Blob, which is sized and sliced without being read, and so loads several times
 * faster than bytes. Safari's private windows refuse Blobs (webkit.org/b/156347), so there it is bytes.
 */
export type StoredFile = Blob | ArrayBuffer;

export const blobOf = (stored: StoredFile): Blob => (stored instanceof Blob ? stored : new Blob([stored]));

export const bytesIn = (stored: StoredFile = new Blob()): number =>
  stored instanceof Blob ? stored.size : stored.byteLength;

/** A refusal aborts the whole transaction, so `write` makes its own. */
export function storeFile(file: Blob, write: (stored: StoredFile) => Promise<void>): Promise<void> {
  return write(file).catch(async () => write(await file.arrayBuffer()));
}
