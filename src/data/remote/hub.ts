/** A model or a data set on the Hugging Face Hub, pinned to the commit that its revision names now. */
import { InputError, isInputError, type Remedy } from '../../common/errors';
import type { DownloadStore, HubListing } from '../../store/downloads';
import { oneFileOf, type Folder } from '../files';
import type { HubReference } from '../references';
import { isParquet } from '../tables/formats';
import { authorisation, fetchListing, fileUrl, HubRefusal, isGated, pathOf, type HubAccess } from './hub-api';
import { cachingRanges, remoteFile } from './remote-file';
import { whenToRetry } from './retry';
import type { Address } from './transfer';

export const DEFAULT_HUB = 'https://huggingface.co';

export interface Hub extends HubAccess {
  isOffline?: boolean;
  downloads: DownloadStore;
}

const isRefusal = ({ status }: Response): boolean => [401, 403, 404].includes(status);
const remedy = (status: number): Remedy => ([401, 403].includes(status) ? { mayNeedToken: true } : {});
const kindOf = ({ isDataset }: HubReference): string => (isDataset ? 'data set' : 'model');

const GATED = 'Accept its terms on its page at the Hub, and give a token that may read it, in the page or as HF_TOKEN.';

function advice(reference: HubReference, response: Response): string {
  if (!isRefusal(response)) return `The Hub is busy or down: try again ${whenToRetry(response)}.`;
  if (response.headers.get('x-error-code') === 'GatedRepo') return `This ${kindOf(reference)} is gated. ${GATED}`;
  return (
    (reference.isDataset ? 'It may have moved. ' : 'Check the id and the revision; a local folder starts with "./". ') +
    `For a private or gated ${kindOf(reference)}, give a token that may read it, in the page or as HF_TOKEN.`
  );
}

async function listingOf(reference: HubReference, label: string, hub: Hub): Promise<HubListing & { warning?: string }> {
  const { revision, isDataset } = reference;
  let fault = 'HF_HUB_OFFLINE is set';
  let answer: Response | undefined;
  if (!hub.isOffline) {
    try {
      const listing = await fetchListing(reference, hub);
      // A listing without hashes must not replace one that has them. A read-only cache is no error.
      if (!listing.files.some(isGated))
        await hub.downloads.rememberListing(pathOf(reference), revision, listing).catch(() => undefined);
      return listing;
    } catch (error) {
      if (isInputError(error)) throw error;
      if (error instanceof HubRefusal) answer = error.response;
      const silence = error instanceof SyntaxError ? 'does not answer as the Hub does' : 'cannot be reached';
      fault = `${hub.endpoint} ${answer ? `answered ${answer.status}` : silence}`;
    }
  }
  const known = await hub.downloads.recallListing(pathOf(reference), revision);
  // A user cannot correct a data set's address, so the stored copy is used if the data set has moved.
  if (answer && isRefusal(answer) && !(known && isDataset)) {
    throw new InputError(
      `${label}: the Hub has no such ${kindOf(reference)}, or does not show it (${answer.status}). ${advice(reference, answer)}`,
      remedy(answer.status),
    );
  }
  if (known) return { ...known, warning: `${fault}, so ${label} is the stored commit ${known.commit.slice(0, 7)}.` };
  const mend = answer ? advice(reference, answer) : `Try again online${isDataset ? '' : ', or use a local folder'}.`;
  throw new InputError(`${label}: ${fault}, and no copy is stored. ${mend}`);
}

export async function hubFolder(reference: HubReference, hub: Hub): Promise<Folder> {
  const { repository, revision, file } = reference;
  if (file) {
    const whole = await hubFolder({ repository, revision }, hub);
    return oneFileOf(whole, file, `${repository}/${file}${whole.label.slice(repository.length)}`);
  }
  const label = revision === 'main' ? repository : `${repository}@${revision}`;
  const { commit, files, warning } = await listingOf(reference, label, hub);
  const source = pathOf(reference);
  return {
    label,
    names: files.map(({ path }) => path),
    revision: commit,
    warning,
    isStale: warning !== undefined && !hub.isOffline && !commit.startsWith(revision),
    async file(name) {
      const entry = files.find(({ path }) => path === name);
      if (!entry) return undefined;
      if (isGated(entry)) throw new InputError(`${label}: this ${kindOf(reference)} is gated. ${GATED}`, remedy(403));
      const { path, size, blob } = entry;
      const address: Address = {
        label: `${label}/${path}`,
        // Offline, the endpoint may not be valid.
        url: hub.isOffline ? path : fileUrl(hub, reference, commit, path),
        size,
        sha256: /^[0-9a-f]{64}$/.test(blob) ? blob : undefined,
        gitHash: /^[0-9a-f]{40}$/.test(blob) ? blob : undefined,
        options() {
          if (!hub.isOffline) return { headers: authorisation(hub, address.url), idleSeconds: hub.idleSeconds };
          throw new InputError(`${address.label}: HF_HUB_OFFLINE is set, and this is not stored. Try again online.`);
        },
        advice: (response) => advice(reference, response),
        remedy,
      };
      const file = remoteFile(address, hub.downloads.open({ id: blob, size, source, hub: { commit, path } }));
      return isParquet(path) ? cachingRanges(file, { id: blob, source }, hub.downloads) : file;
    },
  };
}
