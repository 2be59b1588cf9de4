/** Files on any web server. Such a folder cannot be listed, so its files are asked for by name. */
import { InputError, isInputError } from '../../common/errors';
import { sha256 } from '../../common/hash';
import { checkSize } from '../../common/limits';
import type { DownloadStore } from '../../store/downloads';
import { blobFile, oneFileOf, type Folder, type SourceFile } from '../files';
import { baseName, encodePath, isGguf } from '../references';
import { remoteFile } from './remote-file';
import { brokeOff, rangeOf, refused, request, versionOf } from './transfer';

const TEXT_FILE = /\.(json|jinja)$/;

async function find(url: string, init?: RequestInit): Promise<Response | undefined> {
  const response = await request(url, url, init);
  const isPage = response.ok && response.headers.get('content-type')?.includes('html');
  if (response.ok && !isPage) return response;
  await response.body?.cancel();
  // Many hosts answer with their front page, or with 403, for a file that they do not have.
  if (isPage || [403, 404].includes(response.status)) return undefined;
  throw refused({ label: url }, response);
}

/** Fetches a file at once, since a server that compresses text does not tell its size. */
export async function wholeFile(url: string, label = url): Promise<SourceFile | undefined> {
  const response = await find(url);
  if (!response) return undefined;
  const stated = Number(response.headers.get('content-length'));
  const pieces: Uint8Array<ArrayBuffer>[] = [];
  let size = 0;
  function write(piece: Uint8Array<ArrayBuffer>): void {
    checkSize({ label, size: Math.max(stated, (size += piece.length)) }, 'text');
    pieces.push(piece);
  }
  await response.body?.pipeTo(new WritableStream({ write })).catch((error: unknown) => {
    throw isInputError(error) ? error : brokeOff(label, error, 'Run again.');
  });
  return blobFile(label, new Blob(pieces));
}

async function weightsFile(url: string, source: string, downloads: DownloadStore): Promise<SourceFile | undefined> {
  // With a range, `fetch` asks for no compression, so the size is that of the file.
  const response = await find(url, { method: 'HEAD', headers: { range: 'bytes=0-' } });
  if (!response) return undefined;
  const { headers } = response;
  const size = rangeOf(response)?.total ?? Number(headers.get('content-length') ?? NaN);
  if (Number.isNaN(size) || (headers.get('content-encoding') ?? 'identity') !== 'identity') {
    throw new InputError(`${url}: the server does not tell the file's size. Download the folder, and use that copy.`);
  }
  const version = versionOf(response);
  // Without a version a stored copy might be stale, so it gets an id that is never used again.
  const id = await sha256(JSON.stringify([url, size, version ?? crypto.randomUUID()]));
  return remoteFile({ label: url, url, size, version }, downloads.open({ id, size, source }));
}

export async function urlFile(url: string): Promise<SourceFile> {
  const file = await wholeFile(url);
  if (!file) throw new InputError(`${url}: there is no data file at this address. Give the address of the raw file.`);
  return file;
}

export function urlFolder(url: string, downloads: DownloadStore): Folder {
  const label = url.replace(/\/+$/, '');
  if (isGguf(url)) {
    const whole: Folder = { label, names: [], file: () => weightsFile(url, label, downloads) };
    return oneFileOf(whole, baseName(new URL(url).pathname), label);
  }
  return {
    label,
    names: [],
    file: (name) => {
      const address = `${label}/${encodePath(name)}`;
      return TEXT_FILE.test(name) ? wholeFile(address) : weightsFile(address, label, downloads);
    },
  };
}
