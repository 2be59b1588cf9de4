/** The result: a study with its responses and their provenance. It is the one output, and all else is derived from it. */
import * as v from 'valibot';
import type { SourceFile } from '../data/files';
import { InputError } from '../common/errors';
import { checkNesting, checkSize } from '../common/limits';
import { SIMILARITY_KINDS } from '../metrics/similarity';
import { DeviceSchema } from '../requests/engine';
import type { Response } from '../requests/requests';
import { DistanceSchema } from '../store/responses';
import { PRECISIONS, StudySchema } from '../study/study';
import { DecisionSchema, TablesSchema } from './reading';
import { fitsItems, Stamp, TaskItemsSchema, TaskProvenanceSchema } from '../tasks/record';

export const RESULT_FORMAT = 'ebbline-result/1';

/** An adapter that was applied to another base than the one that its config names. */
const SubstitutionSchema = v.object({ adapter: v.string(), recorded: v.string(), used: v.string() });

const StageProvenanceSchema = v.object({
  /** Each model and adapter folder that it uses. `revision` is the Hub commit. */
  sources: v.array(v.object({ reference: v.string(), revision: v.optional(v.string()), files: v.array(Stamp) })),
  /** Absent, with no files, only where the run ended before weights at a URL were downloaded. */
  fingerprint: v.optional(v.string()),
  /** The same for stages that are known to have identical weights. */
  weightsHash: v.optional(v.string()),
  substitutions: v.array(SubstitutionSchema),
  /** Absent, like all that only a model has, where the stage's answers were imported. */
  prefixToken: v.optional(v.string()),
  isImported: v.optional(v.boolean()),
  /** Why it has no responses: its checkpoint is cut off, half written or diverged. */
  fault: v.optional(v.string()),
  /** An export's own rounding. */
  rounding: v.optional(v.string()),
  /** The L2 distance of its weights from the first stage's, where the two have the same tensors. */
  distance: v.optional(DistanceSchema),
  devices: v.array(DeviceSchema),
  /** What this run spent on the stage; nothing where its responses were stored already. */
  seconds: v.object({ loading: v.number(), tasks: v.array(v.number()) }),
});

/** `fitsItems` looks into each cell. A schema would copy every number, which takes longer than all else in opening a result. */
const ResponsesSchema = v.array(v.array(v.custom<(Response[] | null)[]>(Array.isArray)));

const ResultSchema = v.object({
  format: v.literal(RESULT_FORMAT),
  savedAt: v.string(),
  study: StudySchema,
  provenance: v.object({
    versions: v.object({ ebbline: v.string(), engineSemantics: v.number() }),
    precision: v.picklist(PRECISIONS),
    stages: v.array(StageProvenanceSchema),
    tasks: v.array(TaskProvenanceSchema),
    /** What happened in the run that its reader should know. */
    notices: v.array(v.string()),
    /** Sentences on what was scored in place of what the study names. */
    gaps: v.optional(v.array(v.string())),
    /** How imported files were read. */
    reading: v.optional(v.array(v.string())),
    /** What imported files might have left open: how each point was settled, or the question that is still to answer. */
    decisions: v.optional(v.array(DecisionSchema)),
  }),
  tasks: v.array(TaskItemsSchema),
  /** By stage and task: scores that came with no items behind them. Their tasks have none. */
  totals: v.optional(v.array(v.array(v.nullable(v.number())))),
  /** The records of imported tables, from which they can be read in another way. */
  tables: v.optional(TablesSchema),
  /** By stage, task and item: a response for each of the item's requests, or null. */
  responses: ResponsesSchema,
  /** By task: the mean vectors of task similarity. */
  vectors: v.optional(v.array(v.nullable(v.record(v.picklist(SIMILARITY_KINDS), v.array(v.number()))))),
  /** The rounding control: responses at a higher precision, for a part of the items. */
  control: v.optional(v.object({ precision: v.picklist(PRECISIONS), responses: ResponsesSchema })),
});

export type Result = v.InferOutput<typeof ResultSchema>;
export type Provenance = Result['provenance'];
export type StageProvenance = v.InferOutput<typeof StageProvenanceSchema>;
export type Substitution = v.InferOutput<typeof SubstitutionSchema>;
export type CellResponses = Result['responses'][number][number];

export const isAllImported = ({ stages }: Provenance): boolean => stages.every(({ isImported }) => isImported);

/** Its scores came from a matrix or from logs, so no data stands behind it and nothing in it can be run again. */
export const isScoredElsewhere = ({ tasks }: Provenance): boolean => tasks.every(({ data }) => data.sha256 === '');

function isWhole({
  study,
  provenance,
  tasks,
  responses,
  control,
  totals = responses,
  vectors = tasks,
}: Omit<Result, 'totals' | 'vectors'> & { totals?: unknown[][]; vectors?: unknown[] }): boolean {
  const rows = [...responses, ...(control?.responses ?? [])];
  return (
    [responses, totals, control?.responses ?? responses, provenance.stages].every(
      ({ length }) => length === study.stages.length,
    ) &&
    [tasks, vectors, provenance.tasks, ...rows, ...totals].every(({ length }) => length === study.tasks.length) &&
    rows.every((row) => row.every((cell, task) => fitsItems(cell, tasks[task]!))) &&
    study.stages.every(({ after }, stage) => !after || study.stages.slice(0, stage).some(({ name }) => name === after))
  );
}

function parseResult(json: string, file: string): unknown {
  checkNesting(json, file);
  try {
    return JSON.parse(json);
  } catch {
    throw new InputError(`${file}: this result is cut off or damaged. Export it again.`);
  }
}

/** A result may pass the size limit of a data file, and has one of its own. */
export async function readResult(file: SourceFile): Promise<Result> {
  checkSize(file, 'result');
  const json = new TextDecoder().decode(await file.read(0, file.size));
  return checkResult({ ...(parseResult(json, file.label) as object) }, file.label);
}

export function checkResult(value: Record<string, unknown>, file: string): Result {
  if (value.format !== RESULT_FORMAT) {
    throw new InputError(
      `${file}: its format is ${JSON.stringify(value.format)}, not "${RESULT_FORMAT}". Update Ebbline.`,
    );
  }
  const parsed = v.safeParse(ResultSchema, value, { abortEarly: true });
  if (parsed.success && isWhole(parsed.output)) return parsed.output;
  const place = parsed.success ? 'responses' : v.getDotPath(parsed.issues[0]);
  throw new InputError(`${file}: this result is damaged at "${place}". Export it again.`);
}

/** The finished items at the start of `order`. Unlike all that are finished, they are a fair sample. */
export function fairSample(order: readonly number[], responses: CellResponses): Set<number> {
  const firstOpen = order.findIndex((item) => !responses[item]);
  return new Set(firstOpen < 0 ? order : order.slice(0, firstOpen));
}
