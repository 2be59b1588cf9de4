/** Bytes over HTTP. A broken transfer resumes by itself, and never joins parts of two versions of a file. */
import { InputError, isInputError, messageOf, type Remedy } from '../../common/errors';
import { CHUNK_BYTES, type ByteRange, type Bytes } from '../files';
import { patientFetch, pause, whenToRetry, type FetchOptions } from './retry';

/** A transfer fails after this many tries in a row that bring no bytes. */
const FRUITLESS_TRIES = 2;

export interface Address {
  label: string;
  url: string;
  size: number;
  /** The hash that the server lists for a large file. */
  sha256?: string;
  /** The hash that the Hub lists for a small one. */
  gitHash?: string;
  /** If no hash is listed, `versionOf` must give this for every answer. */
  version?: string;
  /** It is called at each request, since a token may be given at any time. It throws if no request may be made. */
  options?(): { headers: Record<string, string>; idleSeconds?: number };
  /** What to tell the user if the server answers with an error. */
  advice?(response: Response): string;
  remedy?(status: number): Remedy;
}

/** Whether bytes that are fetched at two times can be known to be of one file. */
export const isPinned = ({ sha256, gitHash, version }: Address): boolean => Boolean(sha256 ?? gitHash ?? version);

/** Answers are compared with this, since `If-Range` would cost a page a preflight that static hosts refuse. */
export function versionOf({ headers }: Response): string | undefined {
  return headers.get('etag')?.replace(/^W\//, '') ?? headers.get('last-modified') ?? undefined;
}

/** A page sees `Content-Range` only where the server lets it. */
export function rangeOf({ headers }: Response): { start: number; total: number } | undefined {
  const [, start, total] = /^bytes (\d+)-\d+\/(\d+)$/.exec(headers.get('content-range') ?? '') ?? [];
  return start === undefined ? undefined : { start: Number(start), total: Number(total) };
}

export function changedUpstream(label: string): InputError {
  return new InputError(
    `${label}: the server sent parts that do not belong together, so the file was changed or damaged meanwhile. Run again.`,
  );
}

export function brokeOff(label: string, error: unknown, mend: string): InputError {
  return new InputError(`${label}: the download broke off (${messageOf(error)}). ${mend}`);
}

export function refused(address: Pick<Address, 'label' | 'advice' | 'remedy'>, response: Response): InputError {
  const [{ label, advice, remedy }, { status }] = [address, response];
  const plain = status === 429 || status >= 500 ? `Try again ${whenToRetry(response)}.` : 'Check the address.';
  return new InputError(`${label}: the server answered ${status}. ${advice?.(response) ?? plain}`, remedy?.(status));
}

export async function request(label: string, url: string, options?: FetchOptions): Promise<Response> {
  try {
    return await patientFetch(url, { cache: 'no-store', ...options });
  } catch {
    options?.signal?.throwIfAborted();
    throw new InputError(
      `${label}: ${new URL(url).host} cannot be reached, or does not let pages read from it (CORS). ` +
        'Check the connection, or use a local copy.',
    );
  }
}

/** Makes one request for a range, and yields its bytes in pieces as they come. */
async function* onePass(address: Address, [start, end]: ByteRange, signal?: AbortSignal): AsyncGenerator<Uint8Array> {
  const { label, url, size, version } = address;
  const { headers, idleSeconds } = address.options?.() ?? {};
  // A range is sent uncompressed, and a compressed answer may bear another version.
  const isRange = start > 0 || end < size || version !== undefined;
  const range: Record<string, string> = isRange ? { range: `bytes=${start}-${end - 1}` } : {};
  const response = await request(label, url, { headers: { ...headers, ...range }, idleSeconds, signal });
  const reader = response.body?.getReader();
  try {
    if (response.status === 416) throw changedUpstream(label);
    if (!response.ok || !reader) throw refused(address, response);
    // A server that knows no ranges sends the file from its start.
    const sent = response.status === 206 ? (rangeOf(response) ?? { start, total: size }) : { start: 0, total: size };
    if (sent.total !== size || sent.start > start || (version && versionOf(response) !== version))
      throw changedUpstream(label);
    for (let position = sent.start; position < end;) {
      const { value } = await reader.read();
      if (!value) throw new Error('it ended early');
      if (position + value.length > start) yield value.subarray(Math.max(0, start - position), end - position);
      position += value.length;
    }
  } finally {
    await reader?.cancel().catch(() => undefined);
  }
}

async function* resuming(address: Address, [start, end]: ByteRange, signal?: AbortSignal): AsyncGenerator<Uint8Array> {
  for (let position = start, fruitless = 0; position < end;) {
    const before = position;
    try {
      for await (const piece of onePass(address, [position, end], signal)) {
        position += piece.length;
        yield piece;
      }
    } catch (error) {
      signal?.throwIfAborted();
      if (isInputError(error)) throw error;
      if (!isPinned(address)) throw brokeOff(address.label, error, 'Run again.');
      fruitless = position > before ? 0 : fruitless + 1;
      if (fruitless === FRUITLESS_TRIES) throw brokeOff(address.label, error, 'Run again, and it goes on from there.');
      await pause(fruitless);
    }
  }
}

/** Yields a range in chunks of `CHUNK_BYTES`. */
export async function* fetchChunks(address: Address, range: ByteRange, signal?: AbortSignal): AsyncGenerator<Bytes> {
  const chunkAt = (offset: number): Bytes => new Uint8Array(Math.min(CHUNK_BYTES, range[1] - offset));
  let [offset, chunk, filled] = [range[0], chunkAt(range[0]), 0];
  for await (let piece of resuming(address, range, signal)) {
    while (piece.length > 0) {
      const taken = piece.subarray(0, chunk.length - filled);
      chunk.set(taken, filled);
      filled += taken.length;
      piece = piece.subarray(taken.length);
      if (filled < chunk.length) continue;
      yield chunk;
      offset += filled;
      [chunk, filled] = [chunkAt(offset), 0];
    }
  }
}

export async function fetchRange(address: Address, start: number, end: number): Promise<Bytes> {
  const bytes = new Uint8Array(end - start);
  let filled = 0;
  for await (const piece of resuming(address, [start, end])) {
    bytes.set(piece, filled);
    filled += piece.length;
  }
  return bytes;
}
