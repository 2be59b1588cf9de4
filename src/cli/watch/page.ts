/** Serves the page during `--watch`, and hands it each new state of the result. */
import { once } from 'node:events';
import type { AddressInfo } from 'node:net';
import { setTimeout } from 'node:timers/promises';
import { messageOf } from '../../common/errors';
import { shortHash } from '../../common/hash';
import type { Watched } from '../../data/served';
import type { Result } from '../../result/result';
import { nodeFiles, SITE } from '../node-platform';
import { localServer } from '../server/server';

/** An open page asks more often than this, unless its browser has put it to sleep. */
const PATIENCE_MS = 5000;

export interface WatchPage {
  /** A sentence that says where the page is, or why there is none. */
  notice: string;
  show(result: Result): void;
  /** Gives an open page the time to fetch the last result. */
  close(): Promise<void>;
}

export async function openWatchPage(title: string, port: number, cache: string): Promise<WatchPage> {
  const state: Watched = { id: await shortHash([title, Date.now()]), title, version: 0 };
  let fetched: number | undefined;
  const watched = (after: number): Watched => {
    fetched = state.version;
    return after === state.version ? { ...state, result: undefined } : state;
  };
  const server = localServer(SITE, { ...nodeFiles(process.cwd(), cache), watched }).listen(port, '127.0.0.1');
  const notice = await once(server.unref(), 'listening').then(
    () => `The result grows at http://localhost:${(server.address() as AddressInfo).port}/`,
    (error: unknown) =>
      `There is no page, since port ${port} cannot be used (${messageOf(error)}). Choose one with --port.`,
  );
  return {
    notice,
    show: (result) => void Object.assign(state, { result, version: state.version + 1 }),
    async close() {
      const deadline = Date.now() + PATIENCE_MS;
      while (fetched !== undefined && fetched !== state.version && Date.now() < deadline) await setTimeout(100);
      server.close();
    },
  };
}
