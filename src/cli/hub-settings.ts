/** The Hub's variables, read as huggingface_hub reads them. */
import { existsSync, readFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { join } from 'node:path';
import { DEFAULT_HUB, type Hub } from '../data/remote/hub';
import { InputError, messageOf } from '../common/errors';

/** A timer cannot hold more than about 24 days. */
const LONGEST_IDLE_SECONDS = 86_400;

type Variables = NodeJS.ProcessEnv;

export const userCache = (env: Variables = process.env): string => env.XDG_CACHE_HOME || join(homedir(), '.cache');

const isTrue = (value = ''): boolean => /^(1|on|yes|true)$/i.test(value);

/** Expands ~ and variables, since a container's or a service's settings do not pass through a shell. */
function expanded(path: string, env: Variables): string {
  return path
    .replace(/^~(?=$|[\\/])/, () => homedir())
    .replace(/\$(\w+)|\$\{(\w+)\}/g, (written, bare?: string, braced?: string) => env[(bare ?? braced)!] ?? written);
}

function savedToken(path: string): string | undefined {
  try {
    return existsSync(path) ? readFileSync(path, 'utf8') : undefined;
  } catch (error) {
    throw new InputError(`${path}: the Hub token cannot be read (${messageOf(error)}). Set HF_TOKEN or HF_TOKEN_PATH.`);
  }
}

export function hubSettings(env: Variables = process.env): Omit<Hub, 'downloads'> & { cache: string } {
  const home = expanded(env.HF_HOME || join(userCache(env), 'huggingface'), env);
  const token = (): string | undefined =>
    (env.HF_TOKEN || env.HUGGING_FACE_HUB_TOKEN)?.trim() ||
    savedToken(expanded(env.HF_TOKEN_PATH || join(home, 'token'), env))?.trim();
  const idleSeconds = Number(env.HF_HUB_DOWNLOAD_TIMEOUT);
  return {
    endpoint: (env.HF_ENDPOINT || DEFAULT_HUB).replace(/\/+$/, ''),
    token: isTrue(env.HF_HUB_DISABLE_IMPLICIT_TOKEN) ? undefined : token(),
    isOffline: isTrue(env.HF_HUB_OFFLINE || env.TRANSFORMERS_OFFLINE),
    idleSeconds: idleSeconds > 0 ? Math.min(idleSeconds, LONGEST_IDLE_SECONDS) : undefined,
    cache: expanded(env.HF_HUB_CACHE || env.HUGGINGFACE_HUB_CACHE || join(home, 'hub'), env),
  };
}
