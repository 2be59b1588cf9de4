/** The state of an open lesson: its step, its run and the student's own question. */
import { proxy } from 'comlink';
import { sum } from '../../common/numbers';
import type { Agreement } from '../../lessons/agreement';
import type { LessonName } from '../../lessons/names';
import type { Answer, Question } from '../../lessons/question';
import type { Step, Walk } from '../../lessons/walk';
import type { ResultView } from '../../report/view';
import type { Metric, Place } from '../../report/working';
import type { Progress } from '../../run/progress';
import type { Part } from '../../site/files';
import { bytesToKeep, keepOffline, savesData } from '../../site/offline';
import type { RunUpdate } from '../../worker/page-run';
import { attempt } from './messages.svelte';
import { api, worker } from './worker.svelte';

const WALKS: Record<LessonName, () => Promise<{ default: Walk }>> = {
  pictures: () => import('virtual:lesson-pictures'),
  languages: () => import('virtual:lesson-languages'),
};

/** A student who leaves a lesson and comes back finds it as it was. */
const opened: Partial<Record<LessonName, Lesson>> = {};

export async function loadLesson(name: LessonName): Promise<Lesson> {
  const { default: walk } = await WALKS[name]().catch(() => {
    throw new Error(`The lesson ${name} could not be fetched from this site. Reload the page.`);
  });
  return (opened[name] ??= new Lesson(walk));
}

export class Lesson {
  step: Step;
  /** The option that the student predicted. */
  guess = $state<number>();
  exercise = $state.raw<{ metric: Metric; picked: Place[] }>({ metric: 'average', picked: [] });
  work = $state<'run' | 'question' | 'keep'>();
  progress = $state.raw<Progress>();
  /** The run on this machine, as far as it has come. */
  own = $state.raw<ResultView>();
  agreement = $state.raw<Agreement>();
  asked = $state.raw<{ question: Question; answers: Answer[] }>();
  /** What the lesson lacks to run offline. It is undefined where that cannot be told. */
  missingBytes = $state<number>();
  keptBytes = $state(0);
  private keeping?: AbortController;

  constructor(readonly walk: Walk) {
    this.step = $state.raw(walk.steps[0]!);
    // Without it the lesson only looks as if it had not been run.
    api.results.unfinishedRun(walk.lesson).then(
      (view) => (this.own ??= view),
      () => undefined,
    );
  }

  /** The parts of the site that the lesson needs in order to run on this device. */
  get parts(): Part[] {
    return ['app', `lesson/${this.walk.lesson}`, ...(worker.device === 'webgpu' ? (['gpu'] as const) : [])];
  }

  run(): Promise<void> {
    this.agreement = undefined;
    return this.whileDoing('run', async () => {
      const onUpdate = proxy(({ view, progress }: RunUpdate): void => {
        // An update may arrive after the run's outcome, and must not replace it.
        if (this.work) [this.own, this.progress] = [view, progress];
      });
      const { view, failure, agreement } = (await api.lessons.run(this.walk.lesson, onUpdate)) ?? {};
      [this.own, this.agreement] = [view ?? this.own, agreement];
      if (failure) throw new Error(failure);
    });
  }

  ask(question: Question): Promise<void> {
    this.asked = { question, answers: [] };
    return this.whileDoing('question', async () => {
      const onUpdate = proxy((answers: Answer[], progress: Progress): void => {
        if (this.work) [this.asked, this.progress] = [{ question, answers }, progress];
      });
      this.asked = { question, answers: await api.lessons.ask(this.walk.lesson, question, onUpdate) };
    });
  }

  /** The worker reads the image, since it knows the address under which that is kept for offline use. */
  scene(reference: string): Promise<Blob | undefined> {
    return api.lessons.content(reference);
  }

  async countMissingBytes(): Promise<void> {
    const counts = Promise.all([bytesToKeep(this.parts), api.lessons.bytesToDownload(this.walk.onHub)]);
    [this.missingBytes, this.keptBytes] = [await counts.then(sum, () => undefined), 0];
  }

  keepOffline(): Promise<void> {
    const onBytes = (count: number): void => void (this.keptBytes += count);
    return this.whileDoing('keep', async () => {
      const { signal } = (this.keeping = new AbortController());
      try {
        await keepOffline(this.parts, { onBytes, signal });
        signal.throwIfAborted();
        if (this.walk.onHub.length > 0) await api.lessons.download(this.walk.onHub, proxy(onBytes));
      } catch (error) {
        if (!signal.aborted) throw error;
      }
    });
  }

  /** A lesson that needs only this site is small, so it is kept unasked. */
  async keepIfSmall(): Promise<void> {
    if (this.walk.onHub.length > 0 || savesData()) return;
    // If this fails, the button is still there.
    await keepOffline(['app', `lesson/${this.walk.lesson}`]).catch(() => undefined);
    if (!this.work) await this.countMissingBytes();
  }

  stop(): void {
    this.keeping?.abort();
    if (this.work) void api.stop();
  }

  private async whileDoing(kind: Lesson['work'], work: () => Promise<void>): Promise<void> {
    if (this.work) return;
    this.work = kind;
    await attempt(() => work().finally(() => ([this.work, this.progress] = [undefined, undefined])));
  }
}
