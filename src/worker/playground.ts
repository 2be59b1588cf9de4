/** The worker's calls about the playground. Its runs last as long as the tab, and their results are stored. */
import { InputError } from '../common/errors';
import { Memo } from '../common/memo';
import { wholeBytes } from '../data/files';
import { Pupil } from '../playground/pupil';
import { baseStudy, type RunRecord } from '../playground/record';
import { baseModel, PlaygroundRun, repliesOf } from '../playground/run';
import type { Base, Settings } from '../playground/settings';
import type { Reply, RunView } from '../playground/view';
import type { Scene } from '../playground/world/scene';
import { openAllStages } from '../run/stages/inspect';
import type { WeightsStage } from '../run/stages/source';
import { newDraft } from './draft';
import type { WorkerEngines } from './engine/worker-engine';
import { paced } from './paced';
import type { Alone, RunContext } from './page-run';
import type { Results } from './results';
import { RunEntry } from './run-entry';
import { zipOf } from './zip';

export class Playground {
  private pupils = new Memo<Pupil>(Infinity);
  private readonly kept = new Map<number, { run: PlaygroundRun; resultId?: string; hasFailed?: boolean }>();
  private lastId = 0;

  constructor(
    private readonly context: Omit<RunContext, 'signal'>,
    private readonly results: Results,
    private readonly engines: WorkerEngines,
    private readonly alone: Alone,
  ) {}

  async prepare(base: Base): Promise<void> {
    await this.pupilOf(base);
  }

  async begin(settings: Settings): Promise<RunView> {
    const run = await PlaygroundRun.begin(settings, await this.pupilOf(settings.base), this.context.platform);
    this.kept.set(++this.lastId, { run });
    return { ...run.view(), id: this.lastId };
  }

  /** Goes on until the run ends or is stopped, or for so many `steps`. */
  train(id: number, onView: (view: RunView) => void, steps = Infinity): Promise<RunView> {
    const entry = this.kept.get(id)!;
    const { run } = entry;
    const viewNow = (): RunView => ({ ...run.view(), id, resultId: entry.resultId });
    const show = paced(() => onView(viewNow()));
    return this.alone(async ({ signal }) => {
      if (entry.hasFailed) throw new InputError('This run has failed, and cannot go on. Start a new one.');
      try {
        for (let step = 0; step < steps && !run.isDone && !signal.aborted; step++) show(await run.advance());
        await run.measure();
      } catch (error) {
        entry.hasFailed = true;
        throw error;
      } finally {
        show.cancel();
      }
      if (run.isDone) entry.resultId ??= await this.keep(run.record);
      return viewNow();
    });
  }

  /** The id of a finished run's result. One that was deleted or never fitted in the store is stored again. */
  async storedResultId(id: number): Promise<string> {
    const entry = this.kept.get(id)!;
    const stored = await this.results.view(entry.resultId!).catch(() => undefined);
    return (entry.resultId = stored?.id ?? (await this.keep(entry.run.record)));
  }

  discard(id: number): void {
    this.kept.delete(id);
  }

  /** Without a run, the untuned base answers. */
  async ask(id: number | undefined, scene: Scene, question: string): Promise<Reply[]> {
    const run = id === undefined ? undefined : this.kept.get(id)?.run;
    const pupil = await this.pupilOf(run?.settings.base ?? 'untuned');
    return repliesOf(pupil, run?.models ?? new Map([['base', baseModel(pupil)]]), scene, question);
  }

  async zip(id: number): Promise<Blob> {
    return zipOf('playground', await this.kept.get(id)!.run.record.savedFiles(), () => {});
  }

  /** Stores the result. Its files stay at hand, so that its study can be edited and run like any other. */
  private async keep(record: RunRecord): Promise<string> {
    const [{ archive, workspace }, result] = [this.context, await record.result()];
    const draft = newDraft(result.study, undefined);
    for (const [path, folder] of record.folders) draft.folders.set(path, { ...folder, path });
    workspace.hold(draft);
    for (const file of record.files.values()) await workspace.keepDataSet(file).catch(() => undefined);
    return (await this.results.replace(await new RunEntry(archive).idFor(result), result)).id;
  }

  /** A worker that fails is ended, and the next run gets a new one. */
  private pupilOf(base: Base): Promise<Pupil> {
    return this.pupils.get(base, async () => {
      const [stage] = await openAllStages(baseStudy(base), this.context.platform.sources, new Map());
      const { blueprint, files } = (stage as WeightsStage).checkpoint;
      // Training reads hundreds of small pieces, and the files are so small that they are better handed over whole.
      const contents = await Promise.all(files.map(({ file }) => wholeBytes(file)));
      const onEnd = (): void => void (this.pupils = new Memo(Infinity));
      return new Pupil(await this.engines.openLearner(blueprint, contents, onEnd));
    });
  }
}
