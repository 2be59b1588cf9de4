import type { Download, DownloadKey, DownloadStore } from '../../store/downloads';
import type { ByteRange, Bytes, SourceFile } from '../files';
import { inTurn } from '../turns';

/** For a file of which only parts are ever wanted: each range is stored as it is read. `id` names the content. */
export function keepingRanges(
  file: SourceFile,
  { id, source }: Omit<DownloadKey, 'size'>,
  downloads: DownloadStore,
): SourceFile {
  const remote = file.remote!;
  const used = new Map<string, Download>();
  const nameOf = (start: number, end: number): string => `${id}-${start}-${end}`;
  const copyOf = (start: number, end: number): Download =>
    downloads.open({ id: nameOf(start, end), size: end - start, source });

  async function read(start: number, end: number): Promise<Bytes> {
    const [copy, size] = [copyOf(start, end), end - start];
    used.set(nameOf(start, end), copy);
    const kept = (await copy.storedBytes()) === size && (await copy.read(0, size).catch(() => undefined));
    if (kept && kept.length === size) return kept;
    const bytes = await file.read(start, end);
    // A cache that is full or read-only costs only a second fetch.
    if ((await remote.missingBytes()) > 0) await copy.append(0, bytes).catch(() => undefined);
    return bytes;
  }

  async function missingBytes(range?: ByteRange): Promise<number> {
    const isKept = range && (await copyOf(...range).storedBytes()) === range[1] - range[0];
    return isKept ? 0 : remote.missingBytes(range);
  }

  async function discardRanges(): Promise<void> {
    await Promise.allSettled(Array.from(used, ([name, copy]) => inTurn(name, () => copy.discard())));
  }

  return {
    ...file,
    read: (start, end) => inTurn(nameOf(start, end), () => read(start, end)),
    remote: { ...remote, missingBytes, discardRanges },
  };
}
