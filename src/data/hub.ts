/** A model or a data set on the Hugging Face Hub, pinned to the commit that its revision names now. */
import { datasetInfo, HubApiError, listFiles, modelInfo } from '@huggingface/hub';
import { InputError, type Remedy } from '../errors';
import { DATASETS, type DownloadStore, type HubEntry, type HubListing } from '../store/downloads';
import type { Folder } from './files';
import type { HubReference } from './references';
import { keepingRanges, remoteFile } from './remote-file';
import { patientFetch } from './retry';
import { isParquet } from './tables/parquet';

export const DEFAULT_HUB = 'https://huggingface.co';
const LISTING_TIMEOUT_MS = 20_000;

export interface Hub {
  endpoint: string;
  /** Read at each request, so it may be set while folders are open. */
  token?: string;
  isOffline?: boolean;
  downloads: DownloadStore;
}

const isRefusal = (status: number): boolean => [401, 403, 404].includes(status);
const remedy = (status: number): Remedy => ([401, 403].includes(status) ? { mayNeedToken: true } : {});
const kindOf = ({ isDataset }: HubReference): string => (isDataset ? 'data set' : 'model');

/** As the Hub's addresses write it. */
const pathOf = ({ repository, isDataset }: HubReference): string => (isDataset ? DATASETS + repository : repository);

function advice(reference: HubReference, status: number): string {
  if (!isRefusal(status)) return 'The Hub is busy or down: try again in a few minutes.';
  return (
    (reference.isDataset ? 'It may have moved. ' : 'Check the id and the revision; a local folder starts with "./". ') +
    `For a private or gated ${kindOf(reference)}, give a token that may read it, in the page or as HF_TOKEN.`
  );
}

async function fetchListing(reference: HubReference, hub: Hub): Promise<HubListing> {
  const { repository, revision, isDataset } = reference;
  const ask = (url: unknown, method = 'GET'): Promise<Response> =>
    patientFetch(String(url), { method, headers: authorisation(hub), signal: AbortSignal.timeout(LISTING_TIMEOUT_MS) });
  const access = { hubUrl: hub.endpoint, fetch: (url: unknown) => ask(url) };
  const repo = { type: isDataset ? 'dataset' : 'model', name: repository } as const;

  async function listingAt(commit: string): Promise<HubListing> {
    const files: HubEntry[] = [];
    for await (const entry of listFiles({ repo, revision: commit, recursive: true, ...access })) {
      const blob = entry.lfs?.oid ?? entry.oid;
      if (entry.type === 'file' && blob) files.push({ path: entry.path, size: entry.size, blob });
    }
    // These names become paths on disk.
    if (![commit, ...files.map(({ blob }) => blob)].every((name) => /^[\w*]+$/.test(name)))
      throw new Error('bad listing');
    return { commit, files };
  }

  const query = { name: repository, revision, additionalFields: ['sha' as const], ...access };
  const { sha } = await (isDataset ? datasetInfo(query) : modelInfo(query));
  try {
    return await listingAt(sha);
  } catch (error) {
    if (!(error instanceof HubApiError && error.statusCode === 404)) throw error;
    // A mirror's summary of a repository can be older than its files. Python's client takes the commit from a file.
    const file = `${hub.endpoint}/${pathOf(reference)}/resolve/${encodeURIComponent(revision)}/config.json`;
    const commit = (await ask(file, 'HEAD')).headers.get('x-repo-commit');
    if (!commit) throw error;
    return listingAt(commit);
  }
}

function authorisation({ token }: Hub): Record<string, string> {
  return token ? { authorization: `Bearer ${token}` } : {};
}

async function listingOf(reference: HubReference, label: string, hub: Hub): Promise<HubListing & { warning?: string }> {
  const { revision, isDataset } = reference;
  let status: number | undefined;
  if (!hub.isOffline) {
    try {
      const listing = await fetchListing(reference, hub);
      // A cache that is read-only still serves.
      await hub.downloads.rememberListing(pathOf(reference), revision, listing).catch(() => undefined);
      return listing;
    } catch (error) {
      if (error instanceof HubApiError) status = error.statusCode;
    }
  }
  const known = await hub.downloads.recallListing(pathOf(reference), revision);
  // The user did not choose a data set's address and cannot mend it, so the stored copy of one that has moved serves.
  if (status && isRefusal(status) && !(known && isDataset)) {
    const fault = `the Hub has no such ${kindOf(reference)}, or does not show it (${status})`;
    throw new InputError(`${label}: ${fault}. ${advice(reference, status)}`, remedy(status));
  }
  const fault = hub.isOffline
    ? 'HF_HUB_OFFLINE is set'
    : `${hub.endpoint} ${status ? `answered ${status}` : 'cannot be reached'}`;
  if (known) return { ...known, warning: `${fault}, so ${label} is the stored commit ${known.commit.slice(0, 7)}.` };
  const mend = status ? advice(reference, status) : `Try again online${isDataset ? '' : ', or use a local folder'}.`;
  throw new InputError(`${label}: ${fault}, and no copy is stored. ${mend}`);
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
      // The Hub hides a gated file's hash behind asterisks.
      if (blob.includes('*')) {
        throw new InputError(`${label}: this ${kindOf(reference)} is gated. ${advice(reference, 403)}`, remedy(403));
      }
      const file = remoteFile(
        {
          label: `${label}/${path}`,
          url: `${hub.endpoint}/${pathOf(reference)}/resolve/${commit}/${encodeURI(path)}`,
          size,
          sha256: /^[0-9a-f]{64}$/.test(blob) ? blob : undefined,
          headers: () => authorisation(hub),
          advice: (status) => advice(reference, status),
          remedy,
        },
        hub.downloads.open({ id: blob, size, hub: { repository: pathOf(reference), commit, path } }),
      );
      return isParquet(path) ? keepingRanges(file, blob, hub.downloads) : file;
    },
  };
}
