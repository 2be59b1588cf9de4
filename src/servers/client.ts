/** Sends requests to one server, with the key that was given for it. */
import * as v from 'valibot';
import { InputError, messageOf } from '../common/errors';
import { patientFetch } from '../data/remote/retry';

/** What the user has allowed for one endpoint. */
export interface Access {
  key?: string;
  /** A sentence on how to give a key here. */
  keyAdvice: string;
}

/** Node's own `fetch` waits no longer for an answer to begin. */
const PATIENCE_SECONDS = 300;
const LONGEST_REASON = 300;
/** With these, a server turns down one request and may well take the next. */
const REFUSALS = [400, 404, 405, 413, 422, 500, 501];

/** The server works, but does not take this request. */
export class Refusal extends InputError {}

/** For a probe, a refusal is an answer too. */
export function unlessRefused<T>(work: Promise<T>): Promise<T | undefined> {
  return work.catch((error: unknown) => {
    if (error instanceof Refusal) return undefined;
    throw error;
  });
}

const Message = v.object({ message: v.string() });
const FaultSchema = v.union([v.object({ error: v.union([v.string(), Message]) }), Message]);

function parsed(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

export class Client {
  constructor(
    readonly endpoint: string,
    private readonly access: Access,
    private readonly signal?: AbortSignal,
  ) {}

  until(signal: AbortSignal): Client {
    return new Client(this.endpoint, this.access, signal);
  }

  /** A `path` that starts with a slash lies beside /v1, as a server's own routes do. With no `body` it is a GET. */
  async ask<T>(path: string, schema: v.GenericSchema<unknown, T>, body?: object): Promise<T> {
    const { endpoint, access, signal } = this;
    const url = path.startsWith('/') ? endpoint.replace(/\/v1$/, '') + path : `${endpoint}/${path}`;
    const headers = {
      ...(body && { 'content-type': 'application/json' }),
      ...(access.key && { authorization: `Bearer ${access.key}` }),
    };
    let response: Response;
    let text: string;
    try {
      response = await patientFetch(url, {
        ...(body && { method: 'POST', body: JSON.stringify(body) }),
        headers,
        signal,
        // A redirect would take the prompt, and perhaps the key, to an address that the user has not seen.
        redirect: 'manual',
        cache: 'no-store',
        credentials: 'omit',
        idleSeconds: PATIENCE_SECONDS,
        // llama.cpp answers so to an image that it cannot take, and to a reply that is no valid text.
        finalStatus: 500,
      });
      text = await response.text();
    } catch (error) {
      signal?.throwIfAborted();
      const cause = this.withoutKey(messageOf((error as Error).cause ?? error)) || 'no connection';
      throw new InputError(`${endpoint} cannot be reached (${cause}). Check that the server is running.`);
    }
    if (!response.ok) throw this.faultOf(url, response, text);
    const answer = v.safeParse(schema, parsed(text));
    if (answer.success) return answer.output;
    throw new Refusal(`${url} does not answer as an OpenAI-compatible server does. Check the address.`);
  }

  private faultOf(url: string, { status, type }: Response, text: string): InputError {
    const { endpoint, access } = this;
    if (type === 'opaqueredirect' || (status >= 300 && status < 400))
      return new InputError(`${endpoint} redirects to another address, which is not followed. Give the final address.`);
    if (status === 401 || status === 403)
      return new InputError(
        `${endpoint} ${access.key ? 'does not take this key' : 'needs a key'}. ${access.keyAdvice}`,
      );
    const fault = v.safeParse(FaultSchema, parsed(text));
    const given = fault.success ? ('error' in fault.output ? fault.output.error : fault.output) : '';
    const reason = this.withoutKey(typeof given === 'string' ? given : given.message).slice(0, LONGEST_REASON);
    const message = `${url} answers ${status}${reason && ` (${reason})`}.`;
    return REFUSALS.includes(status) ? new Refusal(message) : new InputError(`${message} Try again later.`);
  }

  /** A server's message goes into reports, and may quote the request. */
  private withoutKey(text: string): string {
    return this.access.key ? text.replaceAll(this.access.key, '…') : text;
  }
}
