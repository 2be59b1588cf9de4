/** The playground's settings, this tab's runs, and the one on show. */
import { proxy, type Remote } from 'comlink';
import { messageOf } from '../../common/errors';
import { once } from '../../data/files';
import { asSequential } from '../../playground/challenges';
import { checkSettings, defaultsFor, METHODS, queryOf, settingsIn, type Settings } from '../../playground/settings';
import type { Clash, RunView } from '../../playground/view';
import { isControlled } from '../../site/control';
import { keepFolders, savesData } from '../../site/offline';
import type { Playground } from '../../worker/playground';
import { saveFile } from '../files';
import { PLAYGROUND_ADDRESS, resultAddress } from './address';
import { earlier } from './draft.svelte';
import { attempt, messages } from './messages.svelte';
import { Sketch } from './sketch.svelte';
import { api } from './worker.svelte';

const MODEL_FOLDERS = ['pictures/base', 'pictures/joint-base'];

export const addressOf = (settings: Settings): string => `${PLAYGROUND_ADDRESS}?${queryOf(settings)}`;

export const stepsOf = ({ order, steps }: Settings): number => order.length * steps;

export const isFinished = (run: RunView): boolean => run.resultId !== undefined;

/** A student who leaves the playground and comes back finds it as it was. */
export const openPlayground = once(async () => new Playing(await api.playground()));

export class Playing {
  settings = $state.raw(defaultsFor());
  runs = $state.raw<RunView[]>([]);
  private shownId = $state<number>();
  /** It always has the settings that the controls show. */
  readonly run = $derived(this.runs.find(({ id }) => id === this.shownId));
  /** The finished sequential run that another method is compared with. */
  readonly plain = $derived.by(() => {
    if (this.settings.method === 'sequential') return undefined;
    const query = queryOf(asSequential(this.settings));
    return this.runs.find((run) => isFinished(run) && queryOf(run.settings) === query);
  });
  /** The unfinished run that a change of settings took off the screen. */
  private leftId = $state<number>();
  readonly left = $derived(this.runs.find((run) => run.id === this.leftId && !isFinished(run)));
  isTraining = $state(false);
  isKeptOffline = $state(false);
  /** The stage and the older task that the student chose to look into. */
  pair = $state.raw<Pick<Clash, 'stage' | 'old'>>();
  /** How far the page was scrolled when the student left it for a report. */
  scrolled = 0;
  readonly sketch: Sketch;
  /** Work that was asked for in an earlier turn has been called off. */
  private turn = 0;
  private queue = Promise.resolve();

  constructor(private readonly remote: Remote<Playground>) {
    this.sketch = new Sketch((...question) => remote.ask(...question));
  }

  /** A bare address keeps the settings. A bad one stays in the address bar, where it can be mended. */
  follow(query: string): void {
    try {
      this.choose(query ? settingsIn(query) : this.settings);
    } catch (error) {
      this.adopt(defaultsFor());
      messages.texts = [`This link’s settings cannot be used, so these are the defaults. ${messageOf(error)}`];
    }
  }

  /** Throws an InputError if no run can take the change. */
  choose(change: Partial<Settings>): void {
    this.adopt(checkSettings({ ...this.settings, ...change }));
    history.replaceState(null, '', addressOf(this.settings));
  }

  show({ id, settings }: RunView): void {
    if (id !== this.shownId) this.pause();
    this.choose(settings);
    this.shownId = id;
  }

  /** Loads the model ahead of Train, and then keeps it for a visit with no network. */
  async prepare(base: Settings['base']): Promise<void> {
    await this.remote.prepare(base).catch((error: unknown) => (messages.texts = [messageOf(error)]));
    if (this.isKeptOffline || !isControlled() || savesData()) return;
    this.isKeptOffline = await keepFolders(MODEL_FOLDERS).then(
      () => true,
      () => false,
    );
  }

  /** Goes on with the run on show, or begins one. Resolves to whether it came to its end. */
  async train(): Promise<boolean> {
    if (this.run && isFinished(this.run)) this.shownId = undefined;
    const turn = ++this.turn;
    this.isTraining = true;
    await this.advance(Infinity);
    if (turn !== this.turn) return false;
    this.isTraining = false;
    return this.run !== undefined && isFinished(this.run);
  }

  async trainEach(all: readonly Settings[]): Promise<void> {
    for (const settings of all) {
      this.choose(settings);
      if (!(await this.train())) return;
    }
  }

  step(): Promise<void> {
    if (this.isTraining) this.pause();
    return this.advance(1);
  }

  pause(): void {
    if (this.isTraining) void api.stop();
    this.turn++;
    this.isTraining = false;
  }

  /** A finished run stays among the runs, to be compared with the next. */
  async reset(): Promise<void> {
    const { run } = this;
    this.pause();
    this.shownId = undefined;
    if (run && !isFinished(run)) await this.remove(run);
  }

  remove({ id }: RunView): Promise<void> {
    if (id === this.shownId) this.pause();
    this.runs = this.runs.filter((run) => run.id !== id);
    return this.inTurn(() => this.remote.discard(id));
  }

  openReport({ id }: RunView): Promise<void> {
    return attempt(async () => {
      const address = resultAddress(await this.remote.storedResultId(id));
      this.scrolled = scrollY;
      location.assign(address);
      scrollTo(0, 0);
      await earlier.refresh();
    });
  }

  saveAdapters({ id, settings }: RunView): Promise<void> {
    return attempt(async () => saveFile(await this.remote.zip(id), `run ${id} ${METHODS[settings.method]}`, 'zip'));
  }

  /** Settings that a run already has bring that run back. */
  private adopt(settings: Settings): void {
    const [query, before] = [queryOf(settings), queryOf(this.settings)];
    this.settings = settings;
    if (query === before) return;
    this.pause();
    this.leftId = this.shownId ?? this.leftId;
    this.shownId = this.runs.findLast((run) => queryOf(run.settings) === query)?.id;
  }

  private advance(steps: number): Promise<void> {
    const { turn } = this;
    return this.inTurn(async () => {
      if (turn !== this.turn) return;
      let { run } = this;
      if (!run) {
        run = await this.remote.begin(this.settings);
        if (turn !== this.turn) return this.remote.discard(run.id);
        [this.runs, this.shownId] = [[...this.runs, run], run.id];
      }
      if (isFinished(run)) return;
      let hasEnded = false;
      const onView = proxy((view: RunView): void => {
        // A view may arrive after the last one, and must not replace it.
        if (hasEnded) return;
        this.update(view);
        // A pause takes another channel to the worker, and may have come before the training that it was meant for.
        if (turn !== this.turn) void api.stop();
      });
      const last = await this.remote.train(run.id, onView, steps).finally(() => (hasEnded = true));
      this.update(last);
      if (isFinished(last)) void earlier.refresh();
    });
  }

  /** The maps change only with a new point, so until then the page keeps the copies that it has drawn. */
  private update(view: RunView): void {
    this.runs = this.runs.map((run) => {
      if (run.id !== view.id) return run;
      return run.points.length === view.points.length ? { ...view, grid: run.grid, clashes: run.clashes } : view;
    });
  }

  /** The worker trains one run at a time, and a paused one takes a moment to stop. */
  private inTurn(work: () => Promise<unknown>): Promise<void> {
    return (this.queue = this.queue.then(() => attempt(work)));
  }
}
