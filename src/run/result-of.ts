/** Turns what a plan holds so far into a result, or into a report while the run lasts. */
import { version } from '../../package.json';
import { groupBy } from '../common/groups';
import type { Cell } from '../metrics/cell';
import { basisOf, earlyCheckup } from '../report/checkup/early';
import type { Checkup, Report } from '../report/report';
import { liveCell, liveReportOf, onlySample, reportOf } from '../report/report-of';
import { ENGINE_SEMANTICS } from '../requests/engine';
import type { Response } from '../requests/requests';
import { failureIn } from '../result/scores';
import { fairSample, RESULT_FORMAT } from '../result/result';
import type { CellResponses, Provenance, Result, StageProvenance } from '../result/result';
import { vectorsOf } from '../tasks/probes';
import type { TaskItems, TaskProvenance } from '../tasks/record';
import type { Plan, PlannedStage } from './plan';
import { foldersOf, hasWeights, isAsked } from './stages/source';

function responsesAt({ stages }: Plan, position: number, task: number): CellResponses {
  const stage = stages[position]!;
  const { keys, failures, answers } = stage.tasks[task]!;
  return keys.map((own, item): Response[] | null => {
    if (stage.fault) return null;
    const [text, reason] = [answers?.[position]?.[item], failures.get(item)];
    if (stage.kind === 'outputs') return text === undefined ? null : [{ kind: 'generation', text }];
    if (reason !== undefined) return [{ kind: 'failure', reason }];
    const found = own.map((key) => stage.responses.get(key)?.response);
    return found.every((response) => response !== undefined) ? found : null;
  });
}

/** Other files can give the same weights, as an untrained adapter does. Only the measured distance shows that. */
function earliestTwin(stages: readonly PlannedStage[], stage: PlannedStage): PlannedStage {
  const own = stage.distance;
  if (own?.checksum === undefined || own.distance.tokensLeftOut) return stage;
  return stages.find(
    ({ distance: other }) =>
      other &&
      other.checksum === own.checksum &&
      other.distance.total === own.distance.total &&
      !other.distance.tokensLeftOut,
  )!;
}

function stageProvenance({ stages, tasks }: Plan, position: number): StageProvenance {
  const stage = stages[position]!;
  const common = { substitutions: [], devices: [], seconds: stage.seconds, ...(stage.fault && { fault: stage.fault }) };
  if (stage.kind === 'damaged') return { sources: [], ...common };
  if (stage.kind === 'outputs') {
    const stamps = tasks.flatMap(({ outputStamps }) => outputStamps[position] ?? []);
    const sources = stamps.map((stamp) => ({ reference: stamp.name, files: [stamp] }));
    return { sources, fingerprint: stamps.map(({ sha256 }) => sha256).join(), isImported: true, ...common };
  }
  if (stage.kind === 'server') {
    const { endpoint, rounding, prefixToken } = stage.server;
    return { sources: [], ...stage.identity, ...common, endpoint, rounding, prefixToken };
  }
  const { tokenizer } = stage.checkpoint.blueprint;
  return {
    sources: foldersOf(stage).map(({ reference, folder }) => ({ reference, revision: folder.revision, files: [] })),
    ...stage.identity,
    ...common,
    weightsHash: earliestTwin(stages, stage).identity?.weightsHash,
    substitutions: hasWeights(stage) ? stage.substitutions : [],
    distance: stage.distance?.distance,
    prefixToken: (tokenizer.shared ?? tokenizer).prefixToken,
    rounding: stage.checkpoint.quantization,
  };
}

function taskProvenance({ stages }: Plan, task: number): TaskProvenance {
  const all = stages.map(({ tasks }) => tasks[task]!.provenance);
  const notices = [...new Set(all.flatMap(({ notices }) => notices ?? []))];
  return { ...(all.find(({ isChat }) => isChat) ?? all[0]!), ...(notices.length > 0 && { notices }) };
}

/** Leaves out the devices, since finding them takes a walk over all responses. */
export function provenanceOf(plan: Plan): Provenance {
  return {
    versions: { ebbline: version, engineSemantics: ENGINE_SEMANTICS },
    precision: plan.study.precision,
    stages: plan.stages.map((_, stage) => stageProvenance(plan, stage)),
    tasks: plan.tasks.map((_, task) => taskProvenance(plan, task)),
    notices: [...plan.notices],
    ...(plan.gaps.size > 0 && { gaps: [...plan.gaps] }),
  };
}

/** The prompts of the stages that are asked in another form than the first. */
function otherPrompts({ stages }: Plan, task: number): TaskItems['otherPrompts'] {
  const [, ...others] = groupBy(stages.keys(), (stage) => stages[stage]!.tasks[task]!);
  if (others.length === 0) return undefined;
  return others.map(([{ preambles, items }, alike]) => ({
    stages: alike,
    preambles,
    items: items.map(({ preamble, requests }) => ({ preamble, requests })),
  }));
}

export function resultOf(plan: Plan): Result {
  const { study, stages, tasks, control } = plan;
  const provenance = provenanceOf(plan);
  provenance.stages.forEach((entry, stage) => {
    const devices = Array.from(stages[stage]!.responses.values(), ({ device }) => device);
    entry.devices = [...new Map(devices.map((device) => [JSON.stringify(device), device])).values()];
  });
  const responses = stages.map((_, stage) => tasks.map((_, task) => responsesAt(plan, stage, task)));
  const isUnfinished = (task: number): boolean =>
    stages.some((stage, position) => isAsked(stage) && !stage.fault && responses[position]![task]!.includes(null));
  return {
    format: RESULT_FORMAT,
    savedAt: new Date().toISOString(),
    study,
    provenance,
    tasks: tasks.map(({ preambles, items, otherCaptions, order }, task) => ({
      preambles,
      items,
      otherPrompts: otherPrompts(plan, task),
      otherCaptions,
      ...(isUnfinished(task) && { order }),
    })),
    responses,
    vectors: study.similarity
      ? tasks.map(({ probes }) => (probes ? vectorsOf(probes, (key) => stages[0]!.responses.get(key)?.response) : null))
      : undefined,
    control,
  };
}

/** A cell counts every finished item, but takes its estimate only from those that form a random sample. */
export class LiveReport {
  /** Scores are kept between reports, since a forward pass changes few counts and only the end of a part an estimate. */
  private readonly cells: { sample: Set<number>; estimated?: Cell; counted?: Cell }[][];
  private early: Pick<Report, 'checkup'> & Pick<Checkup, 'basis'> = {};

  constructor(private readonly plan: Plan) {
    this.cells = plan.stages.map(() => []);
    for (const stage of plan.stages.keys()) this.resample(stage);
  }

  /** Call this when the finished items of these tasks form a random sample. */
  resample(stage: number, tasks: Iterable<number> = this.plan.tasks.keys()): void {
    for (const task of tasks) {
      const sample = fairSample(this.plan.tasks[task]!.order, responsesAt(this.plan, stage, task));
      this.cells[stage]![task] = { sample };
    }
  }

  /** Call this when these requests were answered. Several tasks may share a request. */
  recount(stage: number, keys: readonly string[]): void {
    this.plan.stages[stage]!.tasks.forEach(({ requests }, task) => {
      if (keys.some((key) => requests.has(key))) this.cells[stage]![task]!.counted = undefined;
    });
  }

  current(): Report {
    const cells = this.cells.map((row, stage) => row.map((cell, task) => (cell.counted ??= this.count(stage, task))));
    const report = liveReportOf(this.plan.study, cells, provenanceOf(this.plan), this.plan.tasks);
    const basis = basisOf(report);
    if (basis && basis !== this.early.basis)
      this.early = { basis, checkup: earlyCheckup(resultOf(this.plan), basis, reportOf) };
    return this.early.checkup ? { ...report, checkup: this.early.checkup } : report;
  }

  private count(stage: number, task: number): Cell {
    const { study, stages, tasks } = this.plan;
    const [cell, responses] = [this.cells[stage]![task]!, responsesAt(this.plan, stage, task)];
    const cellOf = (some: CellResponses): Cell => liveCell(study, stage, task, tasks[task]!, some);
    if (!isAsked(stages[stage]!) || !responses.includes(null)) return cellOf(responses);
    const estimated = (cell.estimated ??= cellOf(onlySample(cell.sample, responses)));
    const counting = responses.filter((answered) => failureIn(answered ?? []) === undefined);
    return { ...estimated, sampled: estimated.done, done: counting.filter(Boolean).length, total: counting.length };
  }
}
