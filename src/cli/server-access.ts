/** Which servers the command line and the library may send to, and with which key. No study has a say in either. */
import { InputError } from '../common/errors';
import { fitsInHeader } from '../data/remote/hub-api';
import type { Platform } from '../run/platform';
import { ENDPOINT_FORM, endpointOf, isOnThisMachine } from '../study/endpoints';

export interface ServerOptions {
  /** The endpoints on other machines that prompts may go to. One that has a key need not be listed. */
  sendTo?: readonly string[];
  /** The key for each endpoint, besides those in the variable EBBLINE_KEYS. */
  keys?: Readonly<Record<string, string>>;
}

function checked(text: string, place: string): string {
  const endpoint = endpointOf(text);
  if (endpoint) return endpoint;
  throw new InputError(`${place}: an endpoint must be ${ENDPOINT_FORM}.`);
}

/** No message repeats an entry, since it holds a key. */
function keysOf({ keys = {} }: ServerOptions, variable = ''): Map<string, string> {
  const listed = (variable.match(/\S+/g) ?? []).map((entry): [string, string] => {
    const [, endpoint, key] = /^(https?:[^=]+)=(.+)$/i.exec(entry) ?? [];
    if (endpoint && key) return [checked(endpoint, 'EBBLINE_KEYS'), key];
    throw new InputError('EBBLINE_KEYS: write each key after its endpoint, as in https://example.org/v1=KEY.');
  });
  const given = Object.entries(keys).map(([endpoint, key]): [string, string] => [checked(endpoint, 'keys'), key]);
  return new Map([...listed, ...given]);
}

export function serverAccess(options: ServerOptions, env = process.env): Platform['accessTo'] {
  return (endpoint) => {
    const key = keysOf(options, env.EBBLINE_KEYS).get(endpoint);
    if (key && !fitsInHeader(key))
      throw new InputError(`The key for ${endpoint} has spaces or accents. Copy it again.`);
    const isListed = options.sendTo?.some((text) => checked(text, '--send-to') === endpoint);
    if (key || isListed || isOnThisMachine(endpoint))
      return { key, keyAdvice: `Give it in the environment, as EBBLINE_KEYS=${endpoint}=KEY.` };
    throw new InputError(
      `This study sends its prompts to ${endpoint}, on another machine. Nothing was sent. ` +
        `To allow it, give --send-to ${endpoint}, or "sendTo" in the library.`,
    );
  };
}
