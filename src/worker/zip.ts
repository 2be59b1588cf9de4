/** Packs a saved model into a zip. It streams into a Blob, which a browser keeps on disk once it is large. */
import { BlobWriter, Reader, ZipWriter } from '@zip.js/zip.js/lib/zip-core-custom.js';
import { CHUNK_BYTES, type Bytes, type SourceFile } from '../data/files';
import { totalBytes } from '../saving/files';

/** The library asks for small pieces, and a merged tensor is computed far faster in large ones. */
class ChunkReader extends Reader<SourceFile> {
  private chunk = { start: 0, bytes: new Uint8Array() };

  constructor(
    private readonly file: SourceFile,
    private readonly onBytes: (count: number) => void,
  ) {
    super(file);
    this.size = file.size;
  }

  override async readUint8Array(start: number, length: number): Promise<Bytes> {
    const end = Math.min(this.size, start + length);
    if (start < this.chunk.start || end > this.chunk.start + this.chunk.bytes.length)
      this.chunk = { start, bytes: await this.file.read(start, Math.min(this.size, end + CHUNK_BYTES)) };
    this.onBytes(end - start);
    return this.chunk.bytes.slice(start - this.chunk.start, end - this.chunk.start);
  }
}

/** The files lie in the folder `top`. Weights hardly shrink, so nothing is compressed. */
export async function zipOf(
  top: string,
  files: ReadonlyMap<string, SourceFile>,
  onShare: (share: number) => void,
): Promise<Blob> {
  const zip = new ZipWriter(new BlobWriter('application/zip'), { level: 0, useWebWorkers: false });
  const total = totalBytes(files);
  let packed = 0;
  for (const [name, file] of files) {
    await file.remote?.download();
    await zip.add(`${top}/${name}`, new ChunkReader(file, (count) => onShare((packed += count) / total)));
  }
  return zip.close();
}
