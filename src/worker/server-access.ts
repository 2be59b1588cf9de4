/** The servers that the user has allowed, with their keys. Both last as long as the tab, and no study or link sets them. */
import { InputError } from '../common/errors';
import { fitsInHeader } from '../data/remote/hub-api';
import type { Platform } from '../run/platform';

export class ServerAccess {
  /** An empty key allows the server, and sends none. */
  private readonly keys = new Map<string, string>();

  isAllowed(endpoint: string): boolean {
    return this.keys.has(endpoint);
  }

  allow(endpoint: string, text: string): void {
    // The page's content security policy allows no more.
    if (!/^(https:|http:\/\/(localhost|127\.0\.0\.1)[:/])/.test(endpoint)) {
      throw new InputError(
        `A page reaches a server on another machine only by https, and ${endpoint} is plain http. ` +
          'Forward its port to localhost, or use "ebbline run".',
      );
    }
    const key = text.trim();
    if (key && !fitsInHeader(key))
      throw new InputError('A key has no spaces or accents. Copy it again, with nothing around it.');
    this.keys.set(endpoint, key);
  }

  forget(endpoint: string): void {
    this.keys.delete(endpoint);
  }

  readonly accessTo: Platform['accessTo'] = (endpoint) => {
    if (!this.isAllowed(endpoint)) throw new InputError(`Connect to ${endpoint} first. Nothing has been sent to it.`);
    return { key: this.keys.get(endpoint) || undefined, keyAdvice: 'Disconnect, and connect again with its key.' };
  };
}
