/** Packs a study or a matrix into the fragment of a URL, which a browser sends to no server. */
import * as v from 'valibot';
import { BENCHMARK_NAMES } from '../../benchmarks/benchmarks';
import { InputError } from '../../common/errors';
import type { Report } from '../report';
import { valueAt } from '../wording';
import type { Result } from '../../result/result';
import { checkStudy } from '../../study/parse';
import { isPerplexity, type Study } from '../../study/study';
import { outlinedResult, outlineOf, OutlineSchema } from './outline';

/** A short link could inflate to gigabytes, so reading stops after this many characters. */
const LONGEST_JSON = 2e6;
/** With fewer significant digits, a change that is a half could round the other way than in the report. */
const DIGITS = 11;

async function packed(value: unknown): Promise<string> {
  const stream = new Blob([JSON.stringify(value)]).stream().pipeThrough(new CompressionStream('deflate'));
  const bytes = new Uint8Array(await new Response(stream).arrayBuffer());
  const base64 = btoa(Array.from(bytes, (byte) => String.fromCharCode(byte)).join(''));
  return base64.replaceAll('+', '-').replaceAll('/', '_').replace(/=+$/, '');
}

async function unpacked(text: string): Promise<unknown> {
  const bytes = Uint8Array.from(atob(text.replaceAll('-', '+').replaceAll('_', '/')), (byte) => byte.charCodeAt(0));
  const inflated = new Blob([bytes]).stream().pipeThrough(new DecompressionStream('deflate'));
  const reader = inflated.pipeThrough(new TextDecoderStream()).getReader();
  let json = '';
  for (let part = await reader.read(); !part.done && json.length < LONGEST_JSON; part = await reader.read())
    json += part.value;
  return JSON.parse(json);
}

export const studyFragment = async (study: Study): Promise<string> => `#study/${await packed(study)}`;

export async function matrixFragment(report: Report): Promise<string> {
  const { stages, tasks } = report.study;
  const totalAt = (stage: number, task: number): number | null => {
    const score = report.scores[stage]![task] ?? null;
    return score && Number((isPerplexity(tasks[task]!) ? valueAt(report, stage, task)! : score).toPrecision(DIGITS));
  };
  const outline = outlineOf(report);
  const filled = outline.tasks.map((own, task) => ({ ...own, totals: stages.map((_, at) => totalAt(at, task)) }));
  return `#matrix/${await packed({ ...outline, tasks: filled })}`;
}

export async function openFragment(fragment: string): Promise<{ study: Study } | { result: Result }> {
  const [, kind, text = ''] = /^#(study|matrix)\/(.*)$/.exec(fragment) ?? [];
  const damaged = (): never => {
    throw new InputError('This link is cut off, damaged or too large. Copy it again, whole.');
  };
  const value = await unpacked(text).catch(damaged);
  if (kind === 'study') return { study: checkStudy(value, 'The link', BENCHMARK_NAMES) };
  if (!v.is(OutlineSchema, value)) return damaged();
  return { result: outlinedResult(value, 'The link', 'This matrix came in a link.') };
}
