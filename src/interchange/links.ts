/** A study or a matrix in an address's fragment, which a browser sends to no server. */
import * as v from 'valibot';
import { BENCHMARK_NAMES } from '../benchmarks/benchmarks';
import { InputError } from '../errors';
import type { Report } from '../metrics/report';
import { measureName, valueAt } from '../metrics/wording';
import type { Result } from '../run/result';
import { checkStudy } from '../study/parse';
import { IMPORTED, isPerplexity, languageOf, PEAK_RULES, titleOf, type Study } from '../study/study';
import { bareResult } from './imports/bare-result';

const LARGEST_BYTES = 2e6;

const MatrixSchema = v.object({
  title: v.string(),
  peak: v.picklist(PEAK_RULES),
  transfer: v.optional(v.object({ source: v.string(), target: v.string() })),
  stages: v.array(
    v.object({ name: v.string(), after: v.optional(v.string()), learned: v.array(v.string()), rounding: v.string() }),
  ),
  tasks: v.array(
    v.object({
      name: v.string(),
      isPerplexity: v.boolean(),
      language: v.optional(v.string()),
      scorer: v.string(),
      totals: v.array(v.nullable(v.number())),
      setups: v.optional(v.array(v.nullable(v.record(v.string(), v.string())))),
    }),
  ),
});

async function packed(value: unknown): Promise<string> {
  const stream = new Blob([JSON.stringify(value)]).stream().pipeThrough(new CompressionStream('deflate'));
  const bytes = new Uint8Array(await new Response(stream).arrayBuffer());
  return btoa(Array.from(bytes, (byte) => String.fromCharCode(byte)).join(''))
    .replaceAll('+', '-')
    .replaceAll('/', '_')
    .replace(/=+$/, '');
}

async function unpacked(text: string): Promise<unknown> {
  const bytes = Uint8Array.from(atob(text.replaceAll('-', '+').replaceAll('_', '/')), (character) =>
    character.charCodeAt(0),
  );
  const reader = new Blob([bytes])
    .stream()
    .pipeThrough(new DecompressionStream('deflate'))
    .pipeThrough(new TextDecoderStream())
    .getReader();
  let json = '';
  for (let part = await reader.read(); !part.done && json.length < LARGEST_BYTES; part = await reader.read())
    json += part.value;
  return JSON.parse(json);
}

export const studyFragment = async (study: Study): Promise<string> => `#study/${await packed(study)}`;

export async function matrixFragment(report: Report): Promise<string> {
  const { stages, tasks, peak, transfer } = report.study;
  const totalAt = (stage: number, task: number): number | null => {
    const score = report.scores[stage]![task] ?? null;
    return score && Number((isPerplexity(tasks[task]!) ? valueAt(report, stage, task)! : score).toPrecision(6));
  };
  const matrix: v.InferInput<typeof MatrixSchema> = {
    title: titleOf(report.study),
    peak,
    transfer,
    stages: stages.map(({ name, after, learned }, stage) => ({
      name,
      after,
      learned,
      rounding: report.stages[stage]!.rounding,
    })),
    tasks: tasks.map((entry, task) => ({
      name: entry.name,
      isPerplexity: isPerplexity(entry),
      language: languageOf(entry),
      scorer: report.tasks[task]!.scorer ?? measureName(report, task).replace('normalized ', ''),
      totals: stages.map((_, stage) => totalAt(stage, task)),
      setups: report.tasks[task]!.setups,
    })),
  };
  return `#matrix/${await packed(matrix)}`;
}

function matrixResult({ title, peak, transfer, stages, tasks }: v.InferOutput<typeof MatrixSchema>): Result {
  const result = bareResult({
    title,
    stages: stages.map((stage) => ({ ...stage, files: [], outputs: {} })),
    tasks,
    reading: ['This matrix came in a link.'],
    notices: [],
  });
  const study = {
    ...result.study,
    peak,
    transfer,
    tasks: result.study.tasks.map((task, index) => ({ ...task, language: tasks[index]!.language })),
  };
  result.provenance.stages.forEach((stage, position) => (stage.rounding = stages[position]!.rounding));
  return { ...result, study: checkStudy(study, 'The link', [IMPORTED, 'perplexity']) };
}

export async function openFragment(fragment: string): Promise<{ study: Study } | { result: Result }> {
  const [, kind, text = ''] = /^#(study|matrix)\/(.*)$/.exec(fragment) ?? [];
  const damaged = (): never => {
    throw new InputError('This link is cut off, damaged or too large. Copy it again, whole.');
  };
  const value = await unpacked(text).catch(damaged);
  if (kind === 'study') return { study: checkStudy(value, 'The link', BENCHMARK_NAMES) };
  return { result: v.is(MatrixSchema, value) ? matrixResult(value) : damaged() };
}
