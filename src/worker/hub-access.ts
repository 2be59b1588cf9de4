/** Holds the Hub's address and the token. Only the user can set either, and never a study or a link. */
import { DEFAULT_HUB, type Hub } from '../data/remote/hub';
import { fitsInHeader, hubEndpoint } from '../data/remote/hub-api';
import type { ServerClient } from '../data/served';
import { InputError } from '../common/errors';
import { readState, writeState, type Database } from '../store/database';
import type { DownloadStore } from '../store/downloads';

const MIRROR_KEY = 'hub endpoint';

export interface HubSetting {
  endpoint: string;
  hasToken: boolean;
  /** The local server asks the Hub, at the endpoint that it was started with. */
  isServed: boolean;
}

/** A token comes with the endpoint that the user saw, so that it is never sent to another. */
export type HubChange = { mirror: string } | { token: string; endpoint: string };

/** No message repeats what was typed, which may be a token in the wrong field. */
function mirrorEndpoint(text: string): string {
  if (text.trim() === '') return DEFAULT_HUB;
  // A token must not travel in the clear, and the page's content security policy allows no more.
  if (!/^\s*(https:\/\/|http:\/\/(localhost|127\.0\.0\.1)(:\d+)?(\/|\s*$))/i.test(text))
    throw new InputError('The mirror’s address must start with https://, or with http://localhost.');
  return hubEndpoint(text);
}

export class HubAccess {
  private constructor(
    /** A new endpoint gets a new object, so that an open folder never sends one Hub's token to another. */
    public hub: Hub,
    private readonly database: Database,
    private readonly server?: ServerClient,
  ) {}

  static async open(database: Database, downloads: DownloadStore, server?: ServerClient): Promise<HubAccess> {
    const endpoint = server ? (await server.hub()).endpoint : await readState<string>(database, MIRROR_KEY);
    return new HubAccess({ endpoint: endpoint ?? DEFAULT_HUB, downloads }, database, server);
  }

  get setting(): HubSetting {
    return { endpoint: this.hub.endpoint, hasToken: this.hub.token !== undefined, isServed: this.server !== undefined };
  }

  async setMirror(text: string): Promise<void> {
    const endpoint = mirrorEndpoint(text);
    if (endpoint === this.hub.endpoint) return;
    await writeState(this.database, MIRROR_KEY, endpoint);
    this.hub = { endpoint, downloads: this.hub.downloads };
  }

  /** The token is kept only in memory. An empty text forgets the token. */
  setToken(text: string, endpoint: string): void {
    const token = text.trim() || undefined;
    if (endpoint !== this.hub.endpoint) throw new InputError('The Hub’s address has changed. Enter the token again.');
    if (token && !fitsInHeader(token))
      throw new InputError('A token has no spaces or accents. Copy it again, with nothing around it.');
    this.hub.token = token;
    if (this.server) this.server.token = token;
  }
}
