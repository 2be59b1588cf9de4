/** Requests to the Hugging Face Hub: their addresses, their token, and the listing of a repository. */
import { datasetInfo, listFiles, modelInfo } from '@huggingface/hub';
import { InputError } from '../../common/errors';
import { DATASETS, type HubEntry, type HubListing } from '../../store/downloads';
import { encodePath, isUrl, type HubReference } from '../references';
import { patientFetch } from './retry';

/** If the Hub is silent for longer, the stored listing is used. */
const LISTING_IDLE_SECONDS = 20;

export interface HubAccess {
  endpoint: string;
  /** It is read at each request, so it may be set while folders are open. */
  token?: string;
  /** How long a download may stand still. */
  idleSeconds?: number;
}

/** The Hub answered with an error status. */
export class HubRefusal extends Error {
  constructor(readonly response: Response) {
    super(`the Hub answered ${response.status}`);
  }
}

/** Checks and normalizes an endpoint. The message does not repeat it, since it may hold a password. */
export function hubEndpoint(given: string): string {
  const url = isUrl(given.trim()) ? new URL(given) : undefined;
  if (url && url.href === url.origin + url.pathname) return url.href.replace(/\/+$/, '');
  throw new InputError(
    "the Hub's address (HF_ENDPOINT, or the page's mirror) must be like https://host or https://host/path, with no password or query.",
  );
}

/** `fetch` would refuse any other token with a message that repeats it. */
export const fitsInHeader = (token: string): boolean => /^[!-~]+$/.test(token);

/** The token goes only to the endpoint's origin, since a listing's next page or an older file's URL may be anywhere. */
export function authorisation({ endpoint, token }: HubAccess, url: string): Record<string, string> {
  const secret = token?.trim();
  if (!secret || new URL(url).origin !== new URL(endpoint).origin) return {};
  if (fitsInHeader(secret)) return { authorization: `Bearer ${secret}` };
  const message = 'the Hub token holds a space or a sign that no token has. Copy it again.';
  throw new InputError(message, { mayNeedToken: true });
}

/** The repository's path in the Hub's addresses. */
export const pathOf = ({ repository, isDataset }: HubReference): string =>
  isDataset ? DATASETS + repository : repository;

export function fileUrl({ endpoint }: HubAccess, reference: HubReference, revision: string, path: string): string {
  return `${hubEndpoint(endpoint)}/${pathOf(reference)}/resolve/${encodeURIComponent(revision)}/${encodePath(path)}`;
}

/** The Hub hides the hashes of a gated repository's large files behind asterisks. */
export const isGated = ({ blob }: HubEntry): boolean => blob.includes('*');

/** A listing's names become paths on disk, where none may lead out of its folder. */
const isHash = (name: unknown): boolean => typeof name === 'string' && /^[\w*]+$/.test(name);
const staysInside = (path: string): boolean => path.split(/[\\/]/).every((part) => !/^[. ]*$/.test(part));

export async function fetchListing(reference: HubReference, hub: HubAccess): Promise<HubListing> {
  const { repository, revision, isDataset } = reference;
  const send = (url: string, method = 'GET'): Promise<Response> =>
    patientFetch(url, { method, headers: authorisation(hub, url), idleSeconds: LISTING_IDLE_SECONDS });
  async function ask(url: unknown): Promise<Response> {
    const response = await send(String(url));
    if (response.ok) return response;
    await response.body?.cancel();
    throw new HubRefusal(response);
  }
  const access = { hubUrl: hubEndpoint(hub.endpoint), fetch: ask };
  const repo = { type: isDataset ? 'dataset' : 'model', name: repository } as const;

  async function listingAt(commit: string): Promise<HubListing> {
    if (!isHash(commit)) throw new SyntaxError('no commit');
    const files: HubEntry[] = [];
    const entries = listFiles({ repo, revision: commit, recursive: true, ...access });
    for await (const { type, path, size, oid, lfs } of entries) {
      const blob = lfs?.oid ?? oid;
      if (type === 'file' && isHash(blob) && staysInside(path)) files.push({ path, size, blob: blob! });
    }
    return { commit, files };
  }

  const query = { name: repository, revision, additionalFields: ['sha' as const], ...access };
  const { sha } = await (isDataset ? datasetInfo(query) : modelInfo(query));
  try {
    return await listingAt(sha);
  } catch (error) {
    if (!(error instanceof HubRefusal && error.response.status === 404)) throw error;
    // A mirror's summary of a repository can be older than its files. Python's client takes the commit from a file.
    const commit = (await send(fileUrl(hub, reference, revision, 'config.json'), 'HEAD')).headers.get('x-repo-commit');
    if (!commit) throw error;
    return listingAt(commit);
  }
}
