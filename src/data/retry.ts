/** A server that is asked too often answers 429, and usually says how long to wait. */

const RETRIES = 3;
/** Past this, a message serves the user better than silence. */
const LONGEST_WAIT_SECONDS = 10;

function secondsToWait({ headers }: Response, attempt: number): number {
  // The Hub sends the IETF draft's header: `RateLimit: "api";r=0;t=55`.
  const stated = /^\d+$/.exec(headers.get('retry-after') ?? '') ?? /(?<=\bt=)\d+/.exec(headers.get('ratelimit') ?? '');
  return stated ? Number(stated[0]) : 2 ** attempt;
}

export async function patientFetch(url: string, init: RequestInit): Promise<Response> {
  for (let attempt = 0; ; attempt++) {
    const response = await fetch(url, init);
    const seconds = secondsToWait(response, attempt);
    if (response.status !== 429 || attempt === RETRIES || seconds > LONGEST_WAIT_SECONDS) return response;
    await response.body?.cancel();
    await new Promise((resolve) => setTimeout(resolve, seconds * 1000));
  }
}
