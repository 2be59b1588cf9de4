/** A `fetch` that retries a busy server or a lost connection, and gives up on a server that has fallen silent. */
import { duration } from '../../common/words';

/** These values are huggingface_hub's. The wait starts at a second and doubles. */
const BACKOFF = { retries: 5, longestSeconds: 8, statuses: [408, 429, 500, 502, 503, 504] };
/** Node's codes for a connection that was made and then lost. One that cannot be made is not retried. */
const RESETS = ['ECONNRESET', 'EPIPE', 'UND_ERR_SOCKET'];
/** If the server asks for a longer wait, the user gets a message instead. */
const LONGEST_WAIT_SECONDS = 10;
const IDLE_SECONDS = 30;

export interface FetchOptions extends RequestInit {
  /** How long the server may send nothing, before its answer or within it. */
  idleSeconds?: number;
  /** A status that this server gives for a request that it will never take, so that no retry waits for it. */
  finalStatus?: number;
}

function statedWait({ headers }: Response): number | undefined {
  const after = headers.get('retry-after') ?? '';
  // The Hub sends the IETF draft's header: `RateLimit: "api";r=0;t=55`.
  const [stated] = /^\d+$/.exec(after) ?? /(?<=\bt=)\d+/.exec(headers.get('ratelimit') ?? '') ?? [];
  const seconds = stated ? Number(stated) : (Date.parse(after) - Date.now()) / 1000;
  return Number.isNaN(seconds) ? undefined : Math.max(0, seconds);
}

/** Ends the sentence "Try again …". */
export function whenToRetry(response: Response): string {
  const seconds = response.status === 429 && statedWait(response);
  return `in ${seconds ? duration(seconds) : 'a few minutes'}`;
}

export const pause = (seconds: number): Promise<void> => new Promise((resolve) => setTimeout(resolve, seconds * 1000));

/** The clock runs only while bytes are awaited, so a slow reader is not taken for a silent server. */
async function watchedFetch(url: string, options: FetchOptions): Promise<Response> {
  const { idleSeconds = IDLE_SECONDS, signal, ...init } = options;
  const silence = new AbortController();
  function watched<T>(waiting: Promise<T>): Promise<T> {
    const giveUp = (): void => silence.abort(new Error(`nothing came for ${duration(idleSeconds)}`));
    const timer = setTimeout(giveUp, idleSeconds * 1000);
    return waiting.finally(() => clearTimeout(timer));
  }
  const either = AbortSignal.any(signal ? [signal, silence.signal] : [silence.signal]);
  const response = await watched(fetch(url, { ...init, signal: either }));
  const reader = response.body?.getReader();
  if (!reader) return response;
  const source: UnderlyingDefaultSource<Uint8Array> = {
    async pull(body) {
      either.throwIfAborted();
      const { done, value } = await watched(reader.read());
      return done ? body.close() : body.enqueue(value);
    },
    cancel: (reason) => reader.cancel(reason),
  };
  return new Response(new ReadableStream(source, { highWaterMark: 0 }), response);
}

const isReset = (error: unknown): boolean =>
  error instanceof Error && RESETS.includes((error.cause as { code?: string } | undefined)?.code ?? '');

export async function patientFetch(url: string, options: FetchOptions): Promise<Response> {
  for (let attempt = 0; attempt < BACKOFF.retries; attempt++) {
    const response = await watchedFetch(url, options).catch((error: unknown) => {
      if (!isReset(error)) throw error;
    });
    const seconds = (response && statedWait(response)) ?? Math.min(2 ** attempt, BACKOFF.longestSeconds);
    if (response && response.status === options.finalStatus) return response;
    if (response && (!BACKOFF.statuses.includes(response.status) || seconds > LONGEST_WAIT_SECONDS)) return response;
    await response?.body?.cancel();
    await pause(seconds);
  }
  return watchedFetch(url, options);
}
