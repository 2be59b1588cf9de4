/**
 * `result` holds the one thing that a run or an import produces: a study with its raw responses and their provenance.
 * This file has its schema and reads it. Every score is derived from it, in scores.ts.
 */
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

/** An adapter that was applied to a different base model from the one that its config names. */
const SubstitutionSchema = v.object({ adapter: v.string(), recorded: v.string(), used: v.string() });

const StageProvenanceSchema = v.object({
  /** Each model and adapter folder that it uses. `revision` is the Hub commit. */
  sources: v.array(v.object({ reference: v.string(), revision: v.optional(v.string()), files: v.array(Stamp) })),
  /** It is absent only if the run ended before the weights at a URL were downloaded. */
  fingerprint: v.optional(v.string()),
  /** Stages with equal hashes have identical weights. */
  weightsHash: v.optional(v.string()),
  substitutions: v.array(SubstitutionSchema),
  /** The token that starts a text. An imported stage has none. */
  prefixToken: v.optional(v.string()),
  isImported: v.optional(v.boolean()),
  /** The server that ran it. */
  endpoint: v.optional(v.string()),
  /** Why it has no responses: its checkpoint is cut off, half written or diverged. */
  fault: v.optional(v.string()),
  /** The trainer deleted its checkpoint after it was scored. */
  isDeleted: v.optional(v.boolean()),
  /** How an ONNX export or a GGUF file is stored. */
  rounding: v.optional(v.string()),
  /** The L2 distance of its weights from the first stage's, where the two have the same tensors. */
  distance: v.optional(DistanceSchema),
  devices: v.array(DeviceSchema),
  /** The time that this run spent on the stage. Cached responses take none. */
  seconds: v.object({ loading: v.number(), tasks: v.array(v.number()) }),
});

/** `fitsItems` checks each cell. A schema would copy every number, which would be the slowest step in opening a result. */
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
    /** Sentences on what happened during the run. */
    notices: v.array(v.string()),
    /** Sentences on what was scored in place of what the study names. */
    gaps: v.optional(v.array(v.string())),
    /** How imported files were read. */
    reading: v.optional(v.array(v.string())),
    /** For each ambiguity in imported files: how it was settled, or the question that is still open. */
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
  /** The quantization control: responses at a higher precision, for a part of the items. */
  control: v.optional(v.object({ precision: v.picklist(PRECISIONS), responses: ResponsesSchema })),
});

export type Result = v.InferOutput<typeof ResultSchema>;
export type Provenance = Result['provenance'];
export type StageProvenance = v.InferOutput<typeof StageProvenanceSchema>;
export type Substitution = v.InferOutput<typeof SubstitutionSchema>;
export type CellResponses = Result['responses'][number][number];

export const isAllImported = ({ stages }: Provenance): boolean => stages.every(({ isImported }) => isImported);

/** Whether all scores came from tables or logs. Such a result has no data behind it, so it cannot be run again. */
export const isScoredElsewhere = ({ tasks }: Provenance): boolean => tasks.every(({ data }) => data.sha256 === '');

/** Whether every part has an entry for each stage, task and item of the study. */
function isWhole(result: Result): boolean {
  const { study, provenance, tasks, responses, control, totals = responses, vectors = tasks } = result;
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

/** A result may be larger than a data file, so it has its own size limit. */
export async function readResult(file: SourceFile): Promise<Result> {
  checkSize(file, 'result');
  const json = new TextDecoder().decode(await file.read(0, file.size));
  checkNesting(json, file.label);
  let value: object;
  try {
    value = JSON.parse(json);
  } catch {
    throw new InputError(`${file.label}: this result is cut off or damaged. Export it again.`);
  }
  return checkResult({ ...value }, file.label);
}

export function checkResult(value: Record<string, unknown>, file: string): Result {
  const format = JSON.stringify(value.format);
  if (value.format !== RESULT_FORMAT)
    throw new InputError(`${file}: its format is ${format}, not "${RESULT_FORMAT}". Update Ebbline.`);
  const parsed = v.safeParse(ResultSchema, value, { abortEarly: true });
  if (parsed.success && isWhole(parsed.output)) return parsed.output;
  const place = parsed.success ? 'responses' : v.getDotPath(parsed.issues[0]);
  throw new InputError(`${file}: this result is damaged at "${place}". Export it again.`);
}

/** The finished items at the start of `order` are a random sample. Those finished out of turn may not be. */
export function fairSample(order: readonly number[], responses: CellResponses): Set<number> {
  const firstOpen = order.findIndex((item) => !responses[item]);
  return new Set(firstOpen < 0 ? order : order.slice(0, firstOpen));
}
