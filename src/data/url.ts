/** Files on any web server. Such a folder cannot be listed, so its files are asked for by name. */
import { InputError } from '../errors';
import { sha256 } from '../hash';
import type { DownloadStore } from '../store/downloads';
import { blobFile, checkTextSize, type Folder, type SourceFile } from './files';
import { remoteFile, request } from './remote-file';

async function find(url: string, method: 'GET' | 'HEAD'): Promise<Response | undefined> {
  const response = await request(url, url, { method });
  // Many hosts answer with their front page, or with 403, for a file that they do not have.
  if ([403, 404].includes(response.status) || response.headers.get('content-type')?.includes('html')) return undefined;
  if (!response.ok) throw new InputError(`${url}: the server answered ${response.status}. Check the address.`);
  return response;
}

/** Fetched whole, since a server that compresses text does not tell its size. */
export async function wholeFile(url: string, label = url): Promise<SourceFile | undefined> {
  const response = await find(url, 'GET');
  checkTextSize({ label, size: Number(response?.headers.get('content-length')) });
  return response && blobFile(label, await response.blob());
}

async function weightsFile(url: string, downloads: DownloadStore): Promise<SourceFile | undefined> {
  const headers = (await find(url, 'HEAD'))?.headers;
  if (!headers) return undefined;
  const size = Number(headers.get('content-length'));
  // With no sign of its version, a stored copy might be stale and is never used again.
  const version = headers.get('etag') ?? headers.get('last-modified') ?? crypto.randomUUID();
  const id = await sha256(JSON.stringify([url, size, version]));
  return remoteFile({ label: url, url, size }, downloads.open({ id, size }));
}

export async function urlFile(url: string): Promise<SourceFile> {
  const file = await wholeFile(url);
  if (!file) throw new InputError(`${url}: there is no data file at this address. Give the address of the raw file.`);
  return file;
}

export function urlFolder(url: string, downloads: DownloadStore): Folder {
  const label = url.replace(/\/+$/, '');
  return {
    label,
    names: [],
    file: (name) =>
      name.endsWith('.json') ? wholeFile(`${label}/${name}`) : weightsFile(`${label}/${name}`, downloads),
  };
}
