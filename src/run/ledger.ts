/** What a run has so far: responses as they arrive, and the result and the report that they make. */
import { version } from '../../package.json';
import { summariseCell, type Cell } from '../metrics/cell';
import { buildReport, type Report } from '../metrics/report';
import { ENGINE_SEMANTICS } from '../requests/engine';
import type { Request } from '../requests/requests';
import type { StoredDistance, StoredResponse } from '../store/responses';
import { circumstancesOf } from './circumstances';
import type { Plan, StoredWork } from './plan';
import { folderNotices, sourcesOf, type StageIdentity } from './recipe';
import { RESULT_FORMAT, type CellResponses, type Provenance, type Result, type StageProvenance } from './result';
import { scoreCell } from './scores';

export class Ledger {
  readonly notices: string[];
  readonly seconds: StageProvenance['seconds'][];
  readonly distances: (StoredDistance | undefined)[];
  private readonly stored: (StoredWork | undefined)[];
  /** Kept between reports, since a pass changes only one. */
  private readonly cells: (Cell | undefined)[][];

  constructor(private readonly plan: Plan) {
    this.notices = [...new Set(plan.stages.flatMap(({ recipe }) => folderNotices(recipe)))];
    this.distances = plan.stages.map(({ distance }) => distance);
    this.seconds = plan.stages.map(() => ({ loading: 0, tasks: plan.tasks.map(() => 0) }));
    this.stored = plan.stages.map(({ stored }) => stored);
    this.cells = plan.stages.map(() => []);
  }

  identity(stage: number): StageIdentity | undefined {
    return this.stored[stage]?.identity;
  }

  setStored(stage: number, stored: StoredWork): void {
    this.stored[stage] = stored;
    this.cells[stage] = [];
  }

  add(stage: number, responses: ReadonlyMap<string, StoredResponse>): void {
    for (const [key, response] of responses) this.stored[stage]!.responses.set(key, response);
    // Tasks may share requests.
    this.plan.tasks.forEach(({ requests }, task) => {
      if ([...responses.keys()].some((key) => requests.has(key))) this.cells[stage]![task] = undefined;
    });
  }

  /** The requests that have no response yet, with their keys. */
  missing(stage: number, task: number): [string, Request][] {
    return [...this.plan.tasks[task]!.requests].filter(([key]) => !this.stored[stage]?.responses.has(key));
  }

  /** Without the devices, which only a walk over all responses finds. */
  provenance(): Provenance {
    const { study, stages, tasks } = this.plan;
    return {
      versions: { ebbline: version, engineSemantics: ENGINE_SEMANTICS },
      precision: study.precision,
      stages: stages.map(({ recipe, checkpoint, substitutions }, stage) => ({
        sources: sourcesOf(recipe).map(({ reference, folder }) => ({
          reference,
          revision: folder.revision,
          files: [],
        })),
        ...this.identity(stage),
        weightsHash: this.identity(this.earliestTwin(stage))?.weightsHash,
        substitutions,
        distance: this.distances[stage]?.distance,
        prefixToken: checkpoint.blueprint.tokenizer.prefixToken,
        rounding: checkpoint.rounding,
        devices: [],
        seconds: this.seconds[stage]!,
      })),
      tasks: tasks.map(({ provenance }) => provenance),
      notices: this.notices,
    };
  }

  liveReport(): Report {
    const { study, tasks } = this.plan;
    const cells = this.cells.map((row, stage) =>
      tasks.map(({ items }, task) => (row[task] ??= summariseCell(scoreCell(items, this.responses(stage, task))))),
    );
    return buildReport(study, cells, circumstancesOf(study, this.provenance()), true);
  }

  result(): Result {
    const { study, stages, tasks } = this.plan;
    const provenance = this.provenance();
    provenance.stages.forEach((entry, stage) => {
      const devices = Array.from(this.stored[stage]?.responses.values() ?? [], ({ device }) => device);
      entry.devices = [...new Map(devices.map((device) => [JSON.stringify(device), device])).values()];
    });
    return {
      format: RESULT_FORMAT,
      savedAt: new Date().toISOString(),
      study,
      provenance,
      tasks: tasks.map(({ preambles, items }) => ({ preambles, items })),
      responses: stages.map((_, stage) => tasks.map((_, task) => this.responses(stage, task))),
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

  private responses(stage: number, task: number): CellResponses {
    return this.plan.tasks[task]!.keys.map((keys) => {
      const found = keys.map((key) => this.stored[stage]?.responses.get(key)?.response);
      return found.every((response) => response !== undefined) ? found : null;
    });
  }
}
