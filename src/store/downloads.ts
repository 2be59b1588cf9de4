/** Where downloaded files are kept. A file grows from its start, so that a broken download goes on where it ended. */

/** Goes before a data set's id wherever a store takes a `repository`. */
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
  hub?: { repository: string; commit: string; path: string };
  /** What a list of the store shows it under, where `hub` does not say. */
  source?: string;
}

export interface Download {
  storedBytes(): Promise<number>;
  append(offset: number, bytes: Uint8Array<ArrayBuffer>): Promise<void>;
  read(start: number, end: number): Promise<Uint8Array<ArrayBuffer>>;
  /** Of the whole copy, where the platform hashes files quicker than a reader could. */
  sha256?(): Promise<string>;
  discard(reason?: { isDamaged: boolean }): Promise<void>;
}

export interface DownloadStore {
  open(key: DownloadKey): Download;
  /** The last listing seen serves when the Hub cannot be reached. */
  rememberListing(repository: string, revision: string, listing: HubListing): Promise<void>;
  recallListing(repository: string, revision: string): Promise<HubListing | undefined>;
}
