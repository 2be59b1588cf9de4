/** The page's side of the local server, which lends it the Hub cache and the files that the study names. */
import { InputError, type Remedy } from '../common/errors';
import { once, type Folder, type Remote, type SourceFile } from './files';

/** This header marks our page's requests. Another site cannot send a custom header without the server's consent. */
export const CLIENT_HEADER = 'x-ebbline';
/** A Hub token that was typed into the page. */
export const TOKEN_HEADER = 'x-ebbline-token';
/** The endpoint that this token was typed for. */
export const TOKEN_HUB_HEADER = 'x-ebbline-token-hub';
/** The status of an answer that is a `ServedFault`. */
export const FAULT_STATUS = 422;
/** The server adds a meta element of this name to the page. */
export const SERVED_MARK = 'ebbline-served';

export interface ServedFolder extends Omit<Folder, 'file' | 'beside'> {
  handle: string;
  isLocal: boolean;
}

export interface ServedFile extends Pick<SourceFile, 'label' | 'size'> {
  handle: string;
  isRemote: boolean;
}

export interface ServedFault {
  error: string;
  remedy?: Remedy;
}

/** What `ebbline run --watch` has so far. `result` is left out if the page has this version already. */
export interface Watched {
  /** The id to store the result under. */
  id: string;
  title: string;
  version: number;
  result?: object;
}

/** One line of a download's answer. */
export type DownloadEvent = { bytes: number } | ServedFault | { isDone: true };

type Query = Record<string, string>;

function gone(): never {
  throw new InputError('the ebbline server does not answer. Start it again, and run once more.');
}

export class ServerClient {
  /** While it is set, it replaces the server's own Hub token. */
  token?: string;
  private endpoint = '';

  constructor(private readonly origin: string) {}

  study(): Promise<unknown> {
    return this.json('study');
  }

  /** The endpoint is remembered, so that a server that restarts with another does not use this page's token. */
  async hub(): Promise<{ endpoint: string }> {
    const hub = await this.json<{ endpoint: string }>('hub');
    this.endpoint = hub.endpoint;
    return hub;
  }

  /** The notes that the server made while it read a trainer's folder. */
  notes(): Promise<unknown> {
    return this.json('notes');
  }

  /** Null unless the server follows a trainer. */
  watched(after: number): Promise<Watched | null> {
    return this.json('watched', { after: String(after) });
  }

  folder(reference: string): Promise<Folder | undefined> {
    return this.openFolder('folder', { reference });
  }

  private async openFolder(action: string, query: Query): Promise<Folder | undefined> {
    const folder = await this.json<ServedFolder | null>(action, query);
    if (!folder) return undefined;
    const { handle, isLocal } = folder;
    return {
      ...folder,
      file: (name) => this.openFile('member', { handle, name }),
      beside: isLocal ? (name) => this.openFolder('beside', { handle, name }) : undefined,
    };
  }

  file(reference: string): Promise<SourceFile | undefined> {
    return this.openFile('file', { reference });
  }

  private async openFile(action: string, query: Query): Promise<SourceFile | undefined> {
    const file = await this.json<ServedFile | null>(action, query);
    if (!file) return undefined;
    const { handle, label, size } = file;
    const within = (start: number, end: number): Query => ({ handle, start: String(start), end: String(end) });
    const remote: Remote = {
      missingBytes: (range) => this.json('missing', range ? within(...range) : { handle }),
      download: (onBytes, signal) => this.download(handle, onBytes, signal),
      discardRanges: () => this.json('discard', { handle }),
    };
    const read: SourceFile['read'] = async (start, end) =>
      new Uint8Array(await (await this.ask('bytes', within(start, end))).arrayBuffer().catch(gone));
    const sha256 = once(() => this.json<string>('sha256', { handle }));
    return { label, size, read, sha256, remote: file.isRemote ? remote : undefined };
  }

  private async download(handle: string, onBytes?: (count: number) => void, signal?: AbortSignal): Promise<void> {
    const { body } = await this.ask('download', { handle }, signal);
    const reader = body!.pipeThrough(new TextDecoderStream()).getReader();
    let unfinished = '';
    for (;;) {
      const value = (await reader.read().catch(gone)).value ?? gone();
      const lines = (unfinished + value).split('\n');
      unfinished = lines.pop()!;
      for (const event of lines.map((line) => JSON.parse(line) as DownloadEvent)) {
        if ('error' in event) throw new InputError(event.error, event.remedy);
        if ('isDone' in event) return;
        onBytes?.(event.bytes);
      }
    }
  }

  private async json<T>(action: string, query: Query = {}): Promise<T> {
    return (await (await this.ask(action, query)).json().catch(gone)) as T;
  }

  private async ask(action: string, query: Query, signal?: AbortSignal): Promise<Response> {
    const url = `${this.origin}/local/${action}?${new URLSearchParams(query)}`;
    const token = this.token && { [TOKEN_HEADER]: this.token, [TOKEN_HUB_HEADER]: this.endpoint };
    const headers = { [CLIENT_HEADER]: '1', ...token };
    const response = await fetch(url, { headers, cache: 'no-store', signal }).catch(gone);
    if (response.status === FAULT_STATUS) {
      const { error, remedy } = (await response.json()) as ServedFault;
      throw new InputError(error, remedy);
    }
    if (!response.ok) throw new InputError(await response.text());
    return response;
  }
}
