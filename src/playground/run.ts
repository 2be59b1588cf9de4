/** The door of this folder. A run trains a step at a time, measures the model on the way, and ends as a result. */
import { InputError } from '../common/errors';
import { ANSWER_TOKENS, checkQuestion } from '../requests/question';
import { reportOf } from '../report/report-of';
import type { Plan } from '../run/plan';
import type { Platform } from '../run/platform';
import { clashesWith, gridOf } from './clash';
import { promptOf } from './course';
import { samplesOf, sitExam, type Paper } from './exam';
import type { Pupil } from './pupil';
import { RunRecord } from './record';
import { checkSettings, watchedTasks, type Settings, type TaskName } from './settings';
import { trainStages, type Model, type Trained } from './training';
import type { Clash, Point, Reply, RunView, StageRow } from './view';
import { updateOf } from './weights';
import type { Scene } from './world/scene';

/** The shares of a stage after which it is measured. Most is forgotten early. */
const MEASURED_SHARES = [0.03, 0.07, 0.12, 0.2, 0.3, 0.45, 0.6, 0.8];

export const baseModel =
  ({ untrained }: Pupil): Model =>
  () => ({ factors: untrained });

/** Each model's answer to a student's question, by the name of its stage. */
export async function repliesOf(
  pupil: Pupil,
  models: ReadonlyMap<string, Model>,
  scene: Scene,
  question: string,
): Promise<Reply[]> {
  checkQuestion(question);
  const request = {
    kind: 'generation' as const,
    context: promptOf(question.trim()),
    stops: [],
    maxTokens: ANSWER_TOKENS,
  };
  const chosen = [...models].map(([stage, model]) => ({ stage, ...model(scene, question) }));
  const responses = await pupil.answer(chosen.map(({ factors }) => ({ scene, request, factors })));
  return responses.map((response, place) => {
    if (response.kind === 'failure')
      throw new InputError('That cannot be asked. Write a shorter question, in plain words.');
    return {
      stage: chosen[place]!.stage,
      text: 'text' in response ? response.text! : '',
      adapter: chosen[place]!.task,
    };
  });
}

export class PlaygroundRun {
  /** The finished stages, by name. */
  readonly models = new Map<string, Model>();
  private readonly steps: AsyncGenerator<Trained>;
  private readonly tasks: TaskName[];
  private readonly points: Point[] = [];
  private readonly meters = new WeakMap<Float32Array, ReturnType<typeof clashesWith>>();
  private rows: StageRow[] = [];
  private clashes: Clash[] = [];
  private step = 0;
  private latest?: Trained;
  private papers?: Paper[];

  private constructor(
    readonly settings: Settings,
    readonly pupil: Pupil,
    readonly record: RunRecord,
    private readonly plan: Plan,
  ) {
    [this.steps, this.tasks] = [trainStages(pupil, settings), watchedTasks(settings)];
  }

  static async begin(settings: Settings, pupil: Pupil, platform: Platform): Promise<PlaygroundRun> {
    const record = new RunRecord(checkSettings(settings), pupil.learner, platform);
    const run = new PlaygroundRun(settings, pupil, record, await record.plan());
    await run.measure();
    record.addBase(run.plan, run.papers!);
    await run.endStage();
    return run;
  }

  get isDone(): boolean {
    return this.step === this.settings.steps * this.settings.order.length;
  }

  private get model(): Model {
    return this.latest?.model ?? baseModel(this.pupil);
  }

  /** Takes one step. Without `hasCurves`, only the ends of the stages are measured. */
  async advance(hasCurves = true): Promise<void> {
    const { steps } = this.settings;
    const trained = (this.latest = (await this.steps.next()).value as Trained);
    const own = ++this.step % steps;
    if (own === 0 || (hasCurves && MEASURED_SHARES.some((share) => Math.ceil(share * steps) === own)))
      await this.measure();
    if (own === 0) {
      await this.record.addStage(this.plan, trained.factors, this.papers!);
      await this.endStage();
    }
  }

  /** Adds a point to the curves, unless this step has one. It never changes the training. */
  async measure(): Promise<void> {
    const { step } = this;
    if (this.points.at(-1)?.step === step) return;
    this.papers = await sitExam(this.pupil, this.plan.tasks, this.model, this.papers);
    this.points.push({ step, scores: this.papers.map(({ score }) => score) });
    if (this.latest) this.measureClashes(this.latest);
  }

  view(): Omit<RunView, 'id' | 'resultId'> {
    const { settings, tasks, step, points, rows: stages, clashes, latest, papers, record } = this;
    const samples = tasks.flatMap((task, own) => {
      const whenLearned = record.papers[stages.findIndex(({ learned }) => learned.includes(task))]?.[own];
      return samplesOf(task, this.plan.tasks[own]!, papers![own]!, whenLearned);
    });
    const task = settings.order[stages.length - 1] ?? tasks.at(-1);
    const activity = [`Learning ${task}`, (step % settings.steps > 0 && latest!.part) || []].flat().join(', ');
    const grid = gridOf(this.pupil.learner.layers);
    return { settings, tasks, step, activity, points: [...points], samples, stages, grid, clashes };
  }

  private measureClashes({ stage: { number: stage, start, older }, factors }: Trained): void {
    if (older.length === 0) return;
    const { layers } = this.pupil.learner;
    const [squares, before] = [updateOf(layers, factors), updateOf(layers, start)];
    for (let weight = 0; weight < squares.length; weight++) squares[weight] = (squares[weight]! - before[weight]!) ** 2;
    const own = older.map(({ name, importance, similarity }): Clash => {
      if (!this.meters.has(importance)) this.meters.set(importance, clashesWith(layers, importance));
      const task = this.tasks.indexOf(name);
      const fall = this.rows[stage - 1]!.scores[task]! - this.papers![task]!.score;
      return { stage, old: name, fall, similarity, ...this.meters.get(importance)!(squares) };
    });
    this.clashes = [...this.clashes.filter((clash) => clash.stage < stage), ...own];
  }

  /** The matrix is that of the result, so the two cannot disagree. */
  private async endStage(): Promise<void> {
    const { study, scores, average, forgetting, evidence } = reportOf(await this.record.result());
    this.models.set(study.stages.at(-1)!.name, this.model);
    this.rows = study.stages.map(({ name, learned }, stage) => ({
      name,
      learned: learned as TaskName[],
      scores: scores[stage] as number[],
      average: average[stage]!,
      forgetting: forgetting[stage]!,
      floor: evidence?.floors[stage] ?? null,
    }));
  }
}
