/** The cache of downloaded files. A file grows from its start, so that a broken download can resume. */

/** This prefix goes before a data set's id wherever a store takes a `repository`. */
export const DATASETS = 'datasets/';

export interface HubEntry {
  path: string;
  size: number;
  /** The Hub's name for the content: the SHA-256 of a large file, or the git hash of a small one. */
  blob: string;
}

export interface HubListing {
  commit: string;
  files: HubEntry[];
}

export interface DownloadKey {
  /** Names the content: no other bytes ever have this id. */
  id: string;
  size: number;
  /** The repository or the address that it comes from. The list of stored items shows it. */
  source?: string;
  /** Set for a whole file of the Hub repository `source`. */
  hub?: { commit: string; path: string };
}

export interface Download {
  storedBytes(): Promise<number>;
  append(offset: number, bytes: Uint8Array<ArrayBuffer>): Promise<void>;
  read(start: number, end: number): Promise<Uint8Array<ArrayBuffer>>;
  /** Hashes the whole copy. A store offers this where it is faster than hashing what `read` gives. */
  sha256?(): Promise<string>;
  discard(reason?: { isDamaged: boolean }): Promise<void>;
}

export interface DownloadStore {
  open(key: DownloadKey): Download;
  /** The last listing is used when the Hub cannot be reached. */
  rememberListing(repository: string, revision: string, listing: HubListing): Promise<void>;
  recallListing(repository: string, revision: string): Promise<HubListing | undefined>;
}
