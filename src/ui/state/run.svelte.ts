/** Checks the draft after each change, and runs it when the user has asked for that. */
import { proxy } from 'comlink';
import { sum } from '../../common/numbers';
import type { Progress } from '../../run/progress';
import type { RunUpdate } from '../../worker/page-run';
import type { Preview } from '../../worker/preview';
import { draft } from './draft.svelte';
import { attempt, messages } from './messages.svelte';
import { page } from './page.svelte';
import { timing } from './timing.svelte';
import { api } from './worker.svelte';

class Run {
  /** What the latest check found. It is undefined while the draft is being checked. */
  preview = $state.raw<Preview>();
  /** A run that is `waiting` resumes as soon as its files are there. */
  phase = $state<'idle' | 'waiting' | 'running'>('idle');
  progress = $state.raw<Progress>();
  readonly isRunning = $derived(this.phase === 'running');
  /** Whether the draft's run, a lesson's work or a repair is under way. */
  readonly isBusy = $derived(this.isRunning || page.lesson?.work !== undefined || page.repair?.isRunning === true);
  /** Whether the run starts after the next check. It never starts a larger download than `announcedBytes`. */
  request?: 'run' | 'run on the same files';
  announcedBytes = 0;
  private checks = 0;

  /** Discards the latest check, and any that is under way. */
  forgetCheck(): void {
    this.preview = undefined;
    this.checks++;
    timing.reset();
  }

  /** Does something that may alter what the draft needs, and then checks the draft again. */
  async checkAfter(work: () => Promise<unknown>): Promise<void> {
    this.forgetCheck();
    await attempt(work);
    await this.check();
  }

  /** A run that starts by itself must know that no file has changed. Other checks need not wait for every hash. */
  async check(needsAllHashes = this.phase === 'waiting' || this.request === 'run on the same files'): Promise<void> {
    // A check fetches files. Nothing may be fetched while a link is on offer, or fetched again while it is being freed.
    // It would also slow a test of the device down. A repair checks only the files that it needs, and does so itself.
    if (['link', 'storage', 'device', 'repair', 'playground'].includes(page.content.kind)) return;
    const turn = ++this.checks;
    const preview = await api.previewer.preview(!needsAllHashes);
    if (turn !== this.checks) return;
    const bytes = sum(preview.plan?.downloads.map(({ bytes }) => bytes) ?? []);
    const isUnchanged = preview.changed.length === 0;
    const isRequested = (this.request === 'run' || (this.request && isUnchanged)) && bytes <= this.announcedBytes;
    [this.preview, this.request, this.announcedBytes] = [preview, undefined, bytes];
    if (preview.plan && (this.phase === 'waiting' ? isUnchanged : isRequested)) await this.start();
    else if (preview.plan?.isUpperBound) void this.check(true);
  }

  /** A click on Run also ends the edit of a field, so it may come while that edit is being checked. */
  async startOnceChecked(): Promise<void> {
    if (!(await timing.mayRun())) return;
    if (this.preview) return this.start();
    this.request = 'run';
  }

  async start(): Promise<void> {
    if (this.isRunning) return;
    this.phase = 'running';
    timing.reset();
    await attempt(async () => {
      const onUpdate = proxy(({ view, progress }: RunUpdate): void => {
        // An update may arrive after the run's outcome, and must not replace it.
        if (!this.isRunning) return;
        this.progress = progress;
        page.goTo(view);
      });
      const { view, failure } = (await api.run(onUpdate).finally(() => (this.phase = 'idle'))) ?? {};
      if (view) page.goTo(view);
      messages.texts = failure ? [failure] : [];
      await draft.follow(api.drafts.current());
    });
    this.progress = undefined;
    await this.check();
  }

  stop(): Promise<void> {
    return api.stop();
  }
}

export const run = new Run();
