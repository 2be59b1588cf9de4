/** A model on the Hugging Face Hub, pinned to the commit that its revision names now. */
import { HubApiError, listFiles, modelInfo } from '@huggingface/hub';
import { InputError } from '../errors';
import type { DownloadStore, HubEntry, HubListing } from '../store/downloads';
import type { Folder } from './files';
import type { HubReference } from './references';
import { remoteFile } from './remote-file';

export const DEFAULT_HUB = 'https://huggingface.co';
const LISTING_TIMEOUT_MS = 20_000;

export interface Hub {
  endpoint: string;
  token?: string;
  isOffline?: boolean;
  downloads: DownloadStore;
}

const isRefusal = (status: number): boolean => [401, 403, 404].includes(status);

function advice(status: number): string {
  if (!isRefusal(status)) return 'The Hub is busy or down: try again in a few minutes.';
  return (
    'Check the id and the revision; a local folder starts with "./". ' +
    'For a private or gated model, start ebbline with HF_TOKEN set to a token that may read it.'
  );
}

async function fetchListing({ repository, revision }: HubReference, hub: Hub): Promise<HubListing> {
  const authorised: typeof fetch = (url) =>
    fetch(url, { headers: authorisation(hub), signal: AbortSignal.timeout(LISTING_TIMEOUT_MS) });
  const access = { hubUrl: hub.endpoint, fetch: authorised };
  const { sha: commit } = await modelInfo({ name: repository, revision, additionalFields: ['sha'], ...access });
  const files: HubEntry[] = [];
  for await (const entry of listFiles({
    repo: { type: 'model', name: repository },
    revision: commit,
    recursive: true,
    ...access,
  })) {
    const blob = entry.lfs?.oid ?? entry.oid;
    if (entry.type === 'file' && blob) files.push({ path: entry.path, size: entry.size, blob });
  }
  // These names become paths on disk.
  if (![commit, ...files.map(({ blob }) => blob)].every((name) => /^[\w*]+$/.test(name)))
    throw new Error('bad listing');
  return { commit, files };
}

function authorisation({ token }: Hub): Record<string, string> {
  return token ? { authorization: `Bearer ${token}` } : {};
}

async function listingOf(reference: HubReference, label: string, hub: Hub): Promise<HubListing & { warning?: string }> {
  const { repository, revision } = reference;
  let fault = 'HF_HUB_OFFLINE is set';
  if (!hub.isOffline) {
    try {
      const listing = await fetchListing(reference, hub);
      // A cache that is read-only still serves.
      await hub.downloads.rememberListing(repository, revision, listing).catch(() => undefined);
      return listing;
    } catch (error) {
      const status = error instanceof HubApiError ? error.statusCode : undefined;
      if (status && isRefusal(status)) {
        throw new InputError(`${label}: the Hub has no such model, or does not show it (${status}). ${advice(status)}`);
      }
      fault = `${hub.endpoint} ${status ? `answered ${status}` : 'cannot be reached'}`;
    }
  }
  const known = await hub.downloads.recallListing(repository, revision);
  if (!known)
    throw new InputError(`${label}: ${fault}, and no copy is stored. Try again online, or use a local folder.`);
  return { ...known, warning: `${fault}, so ${label} is the stored commit ${known.commit.slice(0, 7)}.` };
}

export async function hubFolder(reference: HubReference, hub: Hub): Promise<Folder> {
  const { repository, revision } = reference;
  const label = revision === 'main' ? repository : `${repository}@${revision}`;
  const { commit, files, warning } = await listingOf(reference, label, hub);
  return {
    label,
    names: files.map(({ path }) => path),
    revision: commit,
    warning,
    async file(name) {
      const entry = files.find(({ path }) => path === name);
      if (!entry) return undefined;
      const { path, size, blob } = entry;
      const url = `${hub.endpoint}/${repository}/resolve/${commit}/${encodeURI(path)}`;
      // The Hub hides a gated file's hash behind asterisks.
      if (blob.includes('*')) throw new InputError(`${label}: this model is gated. ${advice(403)}`);
      const sha256 = /^[0-9a-f]{64}$/.test(blob) ? blob : undefined;
      return remoteFile(
        { label: `${label}/${path}`, url, size, sha256, headers: authorisation(hub), advice },
        hub.downloads.open({ id: blob, size, hub: { repository, commit, path } }),
      );
    },
  };
}
