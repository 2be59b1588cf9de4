/** The state of an open lesson: its step, its run and the student's own question. */
import { proxy, type Remote } from 'comlink';
import type { ResultView } from '../../report/view';
import type { Agreement } from '../../lessons/agreement';
import type { LessonName } from '../../lessons/names';
import type { Answer, Question } from '../../lessons/question';
import type { Step, Walk } from '../../lessons/walk';
import type { DeviceKind } from '../../requests/engine';
import type { Progress } from '../../run/progress';
import type { Part } from '../../site/files';
import { bytesToKeep, keepOffline } from '../../site/offline';
import type { Backend } from '../../worker/api';
import type { RunUpdate } from '../../worker/page-run';

const WALKS: Record<LessonName, () => Promise<{ default: Walk }>> = {
  pictures: () => import('virtual:lesson-pictures'),
  languages: () => import('virtual:lesson-languages'),
};

/** Does the work, and shows its fault if it has one. */
type Attempt = (work: () => Promise<void>) => Promise<void>;

export class Classroom {
  /** Without one, the recording's report is on show. */
  step = $state.raw<Step>();
  work = $state<'run' | 'question' | 'keep'>();
  progress = $state.raw<Progress>();
  /** The run on this machine, as far as it has come. */
  own = $state.raw<ResultView>();
  agreement = $state.raw<Agreement>();
  asked = $state.raw<{ question: Question; answers: Answer[] }>();
  private keeping?: AbortController;

  private constructor(
    readonly walk: Walk,
    private readonly backend: Remote<Backend>,
    private readonly attempt: Attempt,
  ) {}

  static async open(lesson: LessonName, backend: Remote<Backend>, attempt: Attempt): Promise<Classroom> {
    const { default: walk } = await WALKS[lesson]().catch(() => {
      throw new Error(`The lesson ${lesson} could not be fetched from this site. Reload the page.`);
    });
    return new Classroom(walk, backend, attempt);
  }

  /** Returns the cut that the step shows. */
  turnTo(slug: string | undefined): string {
    this.step = this.walk.steps.find((step) => step.slug === slug);
    return this.step?.cut ?? Object.keys(this.walk.cuts)[0]!;
  }

  run(): Promise<void> {
    this.agreement = undefined;
    return this.whileDoing('run', async () => {
      const onUpdate = proxy(({ view, progress }: RunUpdate): void => {
        // Updates travel apart from the run's end, and a late one must not replace it.
        if (this.work) [this.own, this.progress] = [view, progress];
      });
      const { view, failure, agreement } = (await this.backend.lessons.run(this.walk.lesson, onUpdate)) ?? {};
      [this.own, this.agreement] = [view, agreement];
      if (failure) throw new Error(failure);
    });
  }

  ask(question: Question): Promise<void> {
    this.asked = { question, answers: [] };
    return this.whileDoing('question', async () => {
      const onUpdate = proxy((answers: Answer[], progress: Progress): void => {
        if (this.work) [this.asked, this.progress] = [{ question, answers }, progress];
      });
      this.asked = { question, answers: await this.backend.lessons.ask(this.walk.lesson, question, onUpdate) };
    });
  }

  scene(reference: string): Promise<Blob | undefined> {
    return this.backend.lessons.content(reference);
  }

  /** What the lesson still lacks to run offline on that device. */
  async bytesToKeep(device: DeviceKind): Promise<number> {
    return (await bytesToKeep(this.parts(device))) + (await this.backend.lessons.bytesToDownload(this.walk.onHub));
  }

  keep(device: DeviceKind, onBytes: (count: number) => void): Promise<void> {
    return this.whileDoing('keep', async () => {
      const { signal } = (this.keeping = new AbortController());
      try {
        await keepOffline(this.parts(device), { onBytes, signal });
        signal.throwIfAborted();
        if (this.walk.onHub.length > 0) await this.backend.lessons.download(this.walk.onHub, proxy(onBytes));
      } catch (error) {
        if (!signal.aborted) throw error;
      }
    });
  }

  stop(): void {
    this.keeping?.abort();
    if (this.work) void this.backend.stop();
  }

  private parts(device: DeviceKind): Part[] {
    return ['app', `lesson/${this.walk.lesson}`, ...(device === 'webgpu' ? (['gpu'] as const) : [])];
  }

  private async whileDoing(kind: NonNullable<Classroom['work']>, work: () => Promise<void>): Promise<void> {
    if (this.work) return;
    this.work = kind;
    await this.attempt(() => work().finally(() => ([this.work, this.progress] = [undefined, undefined])));
  }
}
