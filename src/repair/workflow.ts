/** The steps of a repair: see what was learned and forgotten, try candidates, and confirm one on other items. */
import { InputError, isInputError, messageOf } from '../common/errors';
import { ALPHA } from '../metrics/statistics/inference';
import { reportOf } from '../report/report-of';
import type { Report } from '../report/report';
import { isLoss } from '../report/verdicts/change';
import type { Result } from '../result/result';
import { planRun } from '../run/plan';
import { hasWeights, type WeightsStage } from '../run/stages/source';
import { baseOf, isPlainLora, savedForm, type SavedForm } from '../saving/saved-form';
import { unusedName } from '../study/edit';
import { isTaught, type Stage, type Task } from '../study/study';
import { cheapCandidates, fittedCandidate, inPlaceOf, type Candidate } from './candidates';
import { fit, halfway, type Snapshot } from './fit';
import { Material, trainingTask, type FitItems } from './material';
import { measuresOf, meritOf, standingOf, type Measures, type Standing } from './measures';
import { RECIPE } from './recipe';
import type { Lineage, Scored, Workshop } from './workshop';

/** Its shares are those on the items that it is chosen on. */
export type Tried = Candidate & Pick<Standing, 'kept' | 'undone'>;

export interface Confirmation extends Standing {
  /** The base, the fine-tune and the candidate, on the items that were neither fitted nor chosen on. */
  result: Result;
  report: Report;
  saved: SavedForm;
  /** The tasks that the candidate has clearly lost, and that the fine-tune did better on. */
  broken: string[];
  isClearlyLessForgetful: boolean;
}

export const bestOf = (tried: readonly Tried[]): Tried | undefined =>
  tried.toSorted((a, b) => meritOf(b) - meritOf(a))[0];

export class Workflow {
  readonly tried: Tried[] = [];
  readonly report: Report;
  readonly measures: Measures;
  fitItems?: FitItems;
  private material!: Material;

  private constructor(
    private readonly workshop: Workshop,
    readonly lineage: Lineage,
    readonly before: Scored,
    private readonly training?: Task,
  ) {
    this.report = reportOf(before.result);
    this.measures = measuresOf(before.result, this.report);
  }

  /** Refuses what cannot be repaired or saved before it scores anything. After a checkup, the cache has all scores. */
  static async begin(workshop: Workshop, lineage: Lineage, tasks: readonly Task[], train?: string): Promise<Workflow> {
    const training = train === undefined ? undefined : await trainingTask(workshop.platform.sources, train);
    const stages = [lineage.base, lineage.tuned];
    const plan = await planRun(workshop.studyOf(stages, tasks), workshop.platform, { defersHashing: true });
    if (!tasks.some((task) => isTaught(plan.study, task))) {
      throw new InputError(
        `nothing says what "${lineage.tuned.name}" was taught, so a repair could not tell whether it keeps that. ` +
          'Add an eval file with held-out rows and their answers.',
      );
    }
    if (plan.tasks.some(({ images }) => images))
      throw new InputError('a repair learns from text alone. Remove the tasks that have images.');
    for (const [position, stage] of plan.stages.entries()) {
      if (stage.kind === 'damaged') throw new InputError(stage.fault);
      if (!hasWeights(stage))
        throw new InputError(
          `"${stages[position]!.name}" is an ONNX export, which cannot be trained. Use its safetensors.`,
        );
      if (position > 0) await savedForm(stage);
    }
    const before = await workshop.score(stages, tasks);
    for (const { fault } of before.plan.stages) if (fault) throw new InputError(fault);
    return new Workflow(workshop, lineage, before, training);
  }

  get tuned(): WeightsStage {
    return this.before.plan.stages[1] as WeightsStage;
  }

  /** What it has tried is in `tried`, however it ends. */
  async search(): Promise<void> {
    const { workshop, lineage, before, tried } = this;
    const material = (this.material = await Material.of(workshop, lineage, before, this.measures));
    const attempt = async (candidate: Candidate): Promise<void> => {
      const { result, plan } = await workshop.score(this.stagesWith(candidate.stage), material.choosingTasks);
      const { fault } = plan.stages[2]!;
      if (fault) return workshop.listener.onNotice(fault);
      const { kept, undone } = standingOf(result, material.choosing, true);
      tried.push({ ...candidate, kept, undone });
      workshop.listener.onWork(`Scored ${candidate.stage.name}`, 1);
    };
    /** A candidate that cannot be built or fitted costs only itself. */
    const unlessStopped = (what: string) => (error: unknown) => {
      if (workshop.signal.aborted) throw error;
      workshop.listener.onNotice(`${what} was given up: ${messageOf(error)}`);
    };
    const base = before.plan.stages[0] as WeightsStage;
    const isLoraOnBase = isPlainLora(this.tuned) && base.kind === 'checkpoint' && baseOf(this.tuned) === baseOf(base);
    for (const candidate of cheapCandidates(lineage, isLoraOnBase)) {
      await attempt(candidate).catch(unlessStopped(`The candidate "${candidate.stage.name}"`));
    }
    const fitItems = (this.fitItems = await material.fitItems(this.training));
    // A fit that starts from the best scaling has less far to go, and so disturbs less.
    const scaled = bestOf(tried.filter((one) => one.kind === 'scaled' && meritOf(one) > 0));
    const start = scaled ?? { stage: lineage.tuned, description: `"${lineage.tuned.name}"` };
    const stages = scaled ? await workshop.score(this.stagesWith(scaled.stage), material.choosingTasks) : before;
    const attemptFit = async (snapshot: Snapshot): Promise<void> =>
      attempt(await fittedCandidate(workshop, start, stages.plan.stages.at(-1) as WeightsStage, snapshot));
    try {
      let last = -Infinity;
      for await (const snapshot of fit(workshop, stages, fitItems)) {
        const earlier = tried.length;
        await attemptFit(snapshot);
        if ((tried[earlier]?.kept ?? 0) < RECIPE.enoughKept) await attemptFit(halfway(snapshot));
        const merit = Math.max(...tried.slice(earlier).map(meritOf));
        if (merit >= RECIPE.enoughMerit || merit < last + RECIPE.leastProgress) break;
        last = merit;
      }
    } catch (error) {
      if (isInputError(error)) throw error;
      unlessStopped('The fit')(error);
    }
  }

  /** Scores the very files that would be written. `reference` is the path that they would have. */
  async confirm(
    candidate: Candidate,
    reference: string,
    baseFor?: (stage: WeightsStage) => Promise<string>,
  ): Promise<Confirmation> {
    const { workshop, lineage, material } = this;
    const plan = await planRun(
      workshop.studyOf(this.stagesWith(candidate.stage), material.choosingTasks),
      workshop.platform,
    );
    const opened = plan.stages[2] as WeightsStage;
    const saved = await savedForm(opened, { isWhole: !isPlainLora(this.tuned), base: await baseFor?.(opened) });
    workshop.addFolder(reference, saved.folder);
    const name = unusedName('repaired', [lineage.base.name, lineage.tuned.name]);
    const source = saved.isAdapter ? inPlaceOf(opened, reference) : { model: reference };
    const { stages, tasks } = this.before.result.study;
    const scored = await workshop.score([...stages, { name, ...source, learned: stages[1]!.learned }], tasks);
    if (scored.plan.stages[2]!.fault) throw new InputError(scored.plan.stages[2]!.fault);

    const result = material.unused(scored.result);
    const [report, standing] = [reportOf(result), standingOf(result, this.measures)];
    const broken = report.evidence!.findings.filter(({ task, from, to, verdict }) => {
      const step = report.evidence!.steps[2]![task];
      const isWorse = step?.isReal && isLoss(report, { task, difference: step.difference });
      return from === 0 && to === 2 && verdict === 'forgotten' && isWorse;
    });
    const { forgotten } = standing;
    return {
      ...standing,
      result,
      report,
      saved,
      broken: broken.map(({ task }) => tasks[task]!.name),
      isClearlyLessForgetful: forgotten.some(({ share, p }) => (share ?? 0) > 0 && p * forgotten.length < ALPHA),
    };
  }

  private stagesWith(stage: Stage): Stage[] {
    const { base, tuned } = this.lineage;
    return [base, tuned, { ...stage, name: unusedName(stage.name, [base.name, tuned.name]) }];
  }
}
