/** How the Hugging Face Hub is asked, and what it lists. */
import { datasetInfo, listFiles, modelInfo } from '@huggingface/hub';
import { InputError } from '../../common/errors';
import { DATASETS, type HubEntry, type HubListing } from '../../store/downloads';
import { encodePath, isUrl, type HubReference } from '../references';
import { patientFetch } from './retry';

/** Past this, a stored copy serves. */
const LISTING_IDLE_SECONDS = 20;

export interface HubAccess {
  endpoint: string;
  /** Read at each request, so it may be set while folders are open. */
  token?: string;
  /** How long a download may stand still. */
  idleSeconds?: number;
}

/** The Hub's answer, where it was an error. */
export class HubRefusal extends Error {
  constructor(readonly response: Response) {
    super(`the Hub answered ${response.status}`);
  }
}

/** An endpoint as addresses are built on it. The message does not repeat it, since it may hold a password. */
export function hubEndpoint(given: string): string {
  const url = isUrl(given.trim()) ? new URL(given) : undefined;
  if (url && url.href === url.origin + url.pathname) return url.href.replace(/\/+$/, '');
  throw new InputError(
    "the Hub's address (HF_ENDPOINT, or the page's mirror) must be like https://host or https://host/path, with no password or query.",
  );
}

/** `fetch` would refuse any other token, in words that repeat it. */
export const fitsInHeader = (token: string): boolean => /^[!-~]+$/.test(token);

/** A listing's next page may lie on any host, and so may a file found before the endpoint was changed. `fetch` itself drops the token at a redirect to another origin. */
export function authorisation({ endpoint, token }: HubAccess, url: string): Record<string, string> {
  const secret = token?.trim();
  if (!secret || new URL(url).origin !== new URL(endpoint).origin) return {};
  if (fitsInHeader(secret)) return { authorization: `Bearer ${secret}` };
  throw new InputError('the Hub token holds a space or a sign that no token has. Copy it again.', {
    mayNeedToken: true,
  });
}

/** As the Hub's addresses write it. */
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
    for await (const { type, path, size, oid, lfs } of listFiles({
      repo,
      revision: commit,
      recursive: true,
      ...access,
    })) {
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
