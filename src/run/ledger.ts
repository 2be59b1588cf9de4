/** What a run has so far: responses as they arrive, and the result and the report that they make. */
import { version } from '../../package.json';
import { groupBy } from '../common/groups';
import { type Report } from '../report/report';
import { ENGINE_SEMANTICS } from '../requests/engine';
import type { Response } from '../requests/requests';
import type { StoredDistance, StoredResponse } from '../store/responses';
import { LiveCell } from './live-cell';
import type { Plan } from './plan';
import { vectorsOf } from '../tasks/probes';
import { promptNotices } from './stages/prompting';
import { folderNotices, sourcesOf, type StageIdentity } from './stages/identity';
import { liveReportOf } from '../report/report-of';
import {
  RESULT_FORMAT,
  type CellResponses,
  type Provenance,
  type Result,
  type StageProvenance,
} from '../result/result';
import type { StoredWork } from './stored-work';
import type { TaskItems, TaskProvenance } from '../tasks/record';

export class Ledger {
  readonly notices: string[];
  /** Sentences on what was meant to be scored and is not, besides the stages with a fault. */
  readonly gaps: string[];
  readonly seconds: StageProvenance['seconds'][];
  readonly distances: (StoredDistance | undefined)[];
  /** By stage: why it has no responses. */
  readonly faults: (string | undefined)[];
  control?: Result['control'];
  private readonly stored: (StoredWork | undefined)[];
  private readonly cells: LiveCell[][];

  constructor(private readonly plan: Plan) {
    this.notices = [
      ...new Set(
        plan.stages.flatMap(({ model }) =>
          model ? folderNotices(model.recipe).concat(model.checkpoint.notice ?? []) : [],
        ),
      ),
      ...promptNotices(plan),
    ];
    const sources = plan.stages.flatMap(({ model }) => (model ? sourcesOf(model.recipe) : []));
    this.gaps = [...new Set(sources.flatMap(({ folder }) => (folder.isStale ? folder.warning! : [])))];
    this.faults = plan.stages.map(({ fault }) => fault);
    this.distances = plan.stages.map(({ distance }) => distance);
    this.seconds = plan.stages.map(() => ({ loading: 0, tasks: plan.tasks.map(() => 0) }));
    this.stored = plan.stages.map(({ stored }) => stored);
    this.cells = plan.stages.map((_, stage) =>
      plan.tasks.map((_, task) => new LiveCell(plan, stage, task, () => this.responses(stage, task))),
    );
  }

  identity(stage: number): StageIdentity | undefined {
    return this.stored[stage]?.identity;
  }

  storedAt(stage: number): StoredWork | undefined {
    return this.stored[stage];
  }

  setStored(stage: number, stored: StoredWork): void {
    this.stored[stage] = stored;
    for (const cell of this.cells[stage]!) cell.closeSample();
  }

  setFault(stage: number, fault: string): void {
    this.faults[stage] = fault;
  }

  add(stage: number, responses: ReadonlyMap<string, StoredResponse>): void {
    for (const [key, response] of responses) this.stored[stage]!.responses.set(key, response);
    // Tasks may share requests.
    this.plan.stages[stage]!.tasks.forEach(({ requests }, task) => {
      if ([...responses.keys()].some((key) => requests.has(key))) this.cells[stage]![task]!.change();
    });
  }

  /** The cell's finished items are a fair sample now, so its estimate takes them in. */
  closeSample(stage: number, task: number): void {
    this.cells[stage]![task]!.closeSample();
  }

  /** Nothing is left to ask of a stage with a fault. */
  isAnswered(stage: number, key: string): boolean {
    return this.faults[stage] !== undefined || (this.stored[stage]?.responses.has(key) ?? false);
  }

  /** Without the devices, which only a walk over all responses finds. */
  provenance(): Provenance {
    const { study, stages, tasks } = this.plan;
    return {
      versions: { ebbline: version, engineSemantics: ENGINE_SEMANTICS },
      precision: study.precision,
      stages: stages.map((_, stage) => this.stageProvenance(stage)),
      tasks: tasks.map((_, task) => this.taskProvenance(task)),
      notices: this.notices,
      ...(this.gaps.length > 0 && { gaps: this.gaps }),
    };
  }

  liveReport(): Report {
    const { study, tasks } = this.plan;
    const cells = this.cells.map((row) => row.map((cell) => cell.current()));
    return liveReportOf(study, cells, this.provenance(), tasks);
  }

  result(): Result {
    const { study, stages, tasks } = this.plan;
    const provenance = this.provenance();
    provenance.stages.forEach((entry, stage) => {
      const devices = Array.from(this.stored[stage]?.responses.values() ?? [], ({ device }) => device);
      entry.devices = [...new Map(devices.map((device) => [JSON.stringify(device), device])).values()];
    });
    const responses = stages.map((_, stage) => tasks.map((_, task) => this.responses(stage, task)));
    const isOpen = (task: number): boolean =>
      stages.some(({ model }, stage) => model && !this.faults[stage] && responses[stage]![task]!.includes(null));
    return {
      format: RESULT_FORMAT,
      savedAt: new Date().toISOString(),
      study,
      provenance,
      tasks: tasks.map(({ preambles, items, otherCaptions, order }, task) => ({
        preambles,
        items,
        otherPrompts: this.otherPrompts(task),
        otherCaptions,
        ...(isOpen(task) && { order }),
      })),
      responses,
      vectors: study.similarity
        ? tasks.map(({ probes }) => (probes ? vectorsOf(probes, (key) => this.responseTo(0, key)) : null))
        : undefined,
      control: this.control,
    };
  }

  private otherPrompts(task: number): TaskItems['otherPrompts'] {
    const groups = groupBy([...this.plan.stages.keys()], (stage) => this.plan.stages[stage]!.tasks[task]!);
    const others = Array.from(groups, ([{ preambles, items }, stages]) => ({ stages, preambles, items })).slice(1);
    if (others.length === 0) return undefined;
    return others.map((own) => ({
      ...own,
      items: own.items.map(({ preamble, requests }) => ({ preamble, requests })),
    }));
  }

  private taskProvenance(task: number): TaskProvenance {
    const all = this.plan.stages.map(({ tasks }) => tasks[task]!.provenance);
    const notices = [...new Set(all.flatMap(({ notices }) => notices ?? []))];
    return { ...(all.find(({ isChat }) => isChat) ?? all[0]!), ...(notices.length > 0 && { notices }) };
  }

  private stageProvenance(stage: number): StageProvenance {
    const [{ model }, fault] = [this.plan.stages[stage]!, this.faults[stage]];
    const shared = { devices: [], seconds: this.seconds[stage]!, ...(fault && { fault }) };
    if (!model && fault) return { sources: [], substitutions: [], ...shared };
    if (!model) {
      const stamps = this.plan.tasks.flatMap(({ outputStamps }) => outputStamps[stage] ?? []);
      const sources = stamps.map((stamp) => ({ reference: stamp.name, files: [stamp] }));
      return {
        sources,
        fingerprint: stamps.map(({ sha256 }) => sha256).join(),
        isImported: true,
        substitutions: [],
        ...shared,
      };
    }
    const { recipe, checkpoint, substitutions } = model;
    const { tokenizer } = checkpoint.blueprint;
    return {
      sources: sourcesOf(recipe).map(({ reference, folder }) => ({ reference, revision: folder.revision, files: [] })),
      ...this.identity(stage),
      weightsHash: this.identity(this.earliestTwin(stage))?.weightsHash,
      substitutions,
      distance: this.distances[stage]?.distance,
      prefixToken: (tokenizer.shared ?? tokenizer).prefixToken,
      rounding: checkpoint.quantization,
      ...shared,
    };
  }

  /** Other files can give the same weights, as an untrained adapter does. Only the measuring shows that. */
  private earliestTwin(stage: number): number {
    const own = this.distances[stage];
    if (!own || own.distance.tokensLeftOut) return stage;
    return this.distances.findIndex(
      (other) =>
        other?.checksum === own.checksum &&
        other.distance.total === own.distance.total &&
        !other.distance.tokensLeftOut,
    );
  }

  private responseTo(stage: number, key: string): Response | undefined {
    return this.stored[stage]?.responses.get(key)?.response;
  }

  private responses(stage: number, task: number): CellResponses {
    const { keys, failures, answers } = this.plan.stages[stage]!.tasks[task]!;
    return keys.map((own, item): Response[] | null => {
      if (this.faults[stage]) return null;
      const [text, reason] = [answers?.[stage]?.[item], failures.get(item)];
      if (!this.plan.stages[stage]!.model) return text === undefined ? null : [{ kind: 'generation', text }];
      if (reason !== undefined) return [{ kind: 'failure', reason }];
      const found = own.map((key) => this.responseTo(stage, key));
      return found.every((response) => response !== undefined) ? found : null;
    });
  }
}
