/** Puts the page's worker together. Reading, hashing, planning and storing happen in it, so the page never freezes. */
import { proxy, type ProxyMarked } from 'comlink';
import listing from 'virtual:lesson-listing';
import { lessonsOnSite } from '../data/lessons';
import { ServerClient } from '../data/served';
import { browserCapacity } from '../engine/runtime/capacity-browser';
import { withDrawnFiles } from '../playground/world/files';
import type { ResultView } from '../report/view';
import { checkResult } from '../result/result';
import type { DeviceKind } from '../requests/engine';
import type { Platform } from '../run/platform';
import { Forecaster } from '../run/timing/forecaster';
import { responsesIn } from '../store/database';
import { freeStored, listStored, type StoredItem } from '../store/inventory';
import { isAllServed } from '../study/endpoints';
import type { Study } from '../study/study';
import { Archive } from './archive';
import type { DraftState } from './draft';
import { claimSlot } from './stored-drafts';
import { Drafts } from './drafts';
import { HubAccess, type HubChange, type HubSetting } from './hub-access';
import { Lessons } from './lessons';
import { whileSoleRun } from './locks';
import { PageDevices } from './page-devices';
import { runInPage, type RunContext, type RunOutcome, type RunUpdate } from './page-run';
import { Pictures } from './pictures';
import type { Playground } from './playground';
import { checked, Previewer } from './preview';
import type { Repairs } from './repairs';
import { Results } from './results';
import { ServerAccess } from './server-access';
import { openStores, type Stores, type TroubleListener } from './stores';
import { WorkerEngines } from './engine/worker-engine';
import { WorkerProfiler } from './engine/worker-profiler';
import { Workspace } from './workspace';

export interface StartOptions {
  isServed: boolean;
  /** The address of the page, which a worker does not know. */
  site: string;
  /** From `?device=`. Asking for WebGPU takes a software adapter too. */
  device: string | null;
  /** The key of the draft that this tab had before a reload. */
  slot?: string;
}

export interface Opening extends Pick<DraftState, 'draft' | 'unfinished'> {
  hub: HubSetting;
  slot: string;
}

/** A driver that hangs while it is timed must not hold up a run. */
const MOST_MEASURING_MS = 30_000;

export class WorkerApi {
  drafts!: Drafts & ProxyMarked;
  previewer!: Previewer & ProxyMarked;
  results!: Results & ProxyMarked;
  lessons!: Lessons & ProxyMarked;
  private server?: ServerClient;
  private stores!: Stores;
  private access!: HubAccess;
  private devices!: PageDevices;
  private context!: Omit<RunContext, 'signal'>;
  private readonly servers = new ServerAccess();
  private readonly profiler: WorkerProfiler;
  private readonly engines: WorkerEngines;
  private loadedRepairs?: Repairs;
  private loadedPlayground?: Playground;
  private running?: AbortController;
  private runEnded: Promise<unknown> = Promise.resolve();

  constructor(newEngineWorker: () => Worker, newMeasureWorker: () => Worker) {
    this.engines = new WorkerEngines(newEngineWorker);
    this.profiler = new WorkerProfiler(newMeasureWorker);
  }

  /** `onDevice` gets the device that a run will try first, now and whenever a measurement changes it. */
  async start(
    options: StartOptions,
    onTrouble: TroubleListener,
    onDevice: (device: DeviceKind) => void,
  ): Promise<Opening> {
    const server = (this.server = options.isServed ? new ServerClient(location.origin) : undefined);
    const [stores, servedStudy] = await Promise.all([
      openStores(onTrouble, () => this.runEnded),
      server?.study() as Promise<Study | null> | undefined,
    ]);
    const { database, weights: downloads } = (this.stores = stores);
    const responses = responsesIn(database);
    const devices = (this.devices = new PageDevices(options.device, responses, onDevice));
    const [access, slot] = await Promise.all([
      HubAccess.open(database, downloads, server),
      claimSlot(database, options.slot),
      devices.open(),
    ]);
    this.access = access;
    const lessons = withDrawnFiles(lessonsOnSite(new URL('lessons/', options.site).href, listing, downloads));
    const onUnstored = (): void => onTrouble('unsaved', true);
    const around = { database, downloads, access, lessons, server, servedStudy: servedStudy ?? undefined, onUnstored };
    const workspace = Workspace.open(slot, around);
    // If the served study replaced a draft, saving puts that draft in the list of earlier ones.
    if (workspace.atHand.length > 1) await workspace.save();
    const platform: Platform = {
      get sources() {
        return workspace.sources;
      },
      folders: workspace.openStages,
      responses,
      get devices() {
        return devices.order;
      },
      capacityOf: browserCapacity,
      accessTo: this.servers.accessTo,
      openEngine: (order) => this.engines.open(order),
      openTrainer: (order) => this.engines.openTrainer(order),
    };
    const forecaster = new Forecaster(platform, this.profiler);
    const [archive, pictures] = [new Archive(database), new Pictures(database)];
    this.context = { workspace, database, archive, platform, pictures, forecaster };
    this.lessons = proxy(new Lessons(lessons, downloads, (work) => this.alone(work)));
    this.results = proxy(new Results(this.context, this.lessons, onUnstored));
    this.drafts = proxy(new Drafts(workspace, this.results));
    this.previewer = proxy(new Previewer(this.context, this.servers, devices));
    const { draft, unfinished } = workspace.state;
    return { draft, unfinished, hub: access.setting, slot: slot.key };
  }

  run(onUpdate: (update: RunUpdate) => void): Promise<RunOutcome | undefined> {
    const { workspace, forecaster } = this.context;
    const { draft } = workspace.state;
    const runsModel = !isAllServed(draft) && draft.stages.some(({ outputs }) => !outputs);
    return this.alone(
      (context) =>
        workspace.inTurn(() => runInPage(checked(workspace.state.draft), { ...context, isDraft: true, onUpdate })),
      runsModel ? this.devices.rank(forecaster) : undefined,
    );
  }

  /** Few visits come to a repair, so its code is loaded only then. */
  async repairs(): Promise<Repairs & ProxyMarked> {
    const { Repairs } = await import('./repairs');
    return proxy((this.loadedRepairs ??= new Repairs(this.context, this.results, this.devices, this.alone.bind(this))));
  }

  /** Its code too is loaded only when it is needed. */
  async playground(): Promise<Playground & ProxyMarked> {
    const { Playground } = await import('./playground');
    const { context, results, engines } = this;
    return proxy((this.loadedPlayground ??= new Playground(context, results, engines, this.alone.bind(this))));
  }

  testDevice(onTesting: (kind: DeviceKind) => void): Promise<string> {
    return this.devices.test(this.profiler, onTesting);
  }

  /** Undefined unless the server follows a trainer. It has a view only if its result is newer than `after`. */
  async watched(after: number): Promise<{ title: string; version: number; view?: ResultView } | undefined> {
    const watched = await this.server?.watched(after);
    if (!watched) return undefined;
    const { id, title, version, result } = watched;
    return { title, version, view: result && (await this.results.replace(id, checkResult({ ...result }, title))) };
  }

  stop(): void {
    this.running?.abort();
  }

  async setHub(change: HubChange): Promise<HubSetting> {
    if ('mirror' in change) await this.access.setMirror(change.mirror);
    else this.access.setToken(change.token, change.endpoint);
    this.context.workspace.forgetOpened();
    return this.access.setting;
  }

  /** With no key at all, the server is disconnected. */
  setServer(endpoint: string, key?: string): void {
    if (key === undefined) this.servers.forget(endpoint);
    else this.servers.allow(endpoint, key);
  }

  stored(): Promise<StoredItem[]> {
    return listStored(this.stores.database, this.stores.weights);
  }

  /** This takes the same lock as a run, since a run in any tab may need the items. */
  free(items: StoredItem[]): Promise<void> {
    return this.alone(async ({ database, workspace }) => {
      workspace.forgetOpened();
      for (const item of items)
        await (item.kind === 'result' ? this.results.delete(item.id) : freeStored(database, this.stores.weights, item));
    });
  }

  /** Nothing can be measured during the work, so it waits for `measuring`. */
  private alone<T>(work: (context: RunContext) => Promise<T>, measuring = Promise.resolve()): Promise<T> {
    const { signal } = (this.running = new AbortController());
    this.results.forgetShown();
    const givenUp = AbortSignal.any([signal, AbortSignal.timeout(MOST_MEASURING_MS)]);
    const impatience = new Promise((resolve) => givenUp.addEventListener('abort', resolve));
    const outcome = Promise.race([measuring, impatience]).then(() =>
      whileSoleRun(() => this.profiler.pausedFor(() => work({ ...this.context, signal }))),
    );
    this.runEnded = outcome.catch(() => undefined);
    return outcome;
  }
}
