/**
 * Language transfer as Alexandrov et al. 2024 measure it. Forgetting is read from source-language perplexity alone,
 * since replayed instruction data can lift a benchmark while the language itself decays.
 */
import { mean, sum } from '../common/numbers';
import { isPerplexity, languageOf, type Study } from '../study/study';
import { scoreOf, type Cell, type Perplexity } from './cell';

export interface LanguageScores {
  /** The unweighted mean over the language's benchmarks, from 0 to 1. */
  normalizedAccuracy: number | null;
  /** The same without length normalisation, if that is known. */
  plainAccuracy: number | null;
  /** Pooled over all the language's held-out texts. */
  perplexity: Perplexity | null;
  /** Whether the stages tokenize those texts differently, so that only bits per byte can be compared. */
  isInBits: boolean;
}

export interface StageTransfer {
  languages: Record<string, LanguageScores>;
  /** The mean of the source's and the target's. */
  normalizedAccuracy: number | null;
  /** The rise of source-language perplexity since the first stage, in per cent. */
  forgetting: number | null;
  /** The fall of target-language perplexity since the first stage, in per cent. */
  learning: number | null;
  /** The gain in the target's normalized accuracy since the first stage. */
  accuracyGain: number | null;
}

interface Scores {
  study: Study;
  cells: readonly (readonly Cell[])[];
  tokensDiffer: readonly boolean[];
}

/** Imported perplexities come without their documents, so they cannot be pooled and have no bits per byte. */
function pool(cells: readonly Cell[]): Perplexity | null {
  if (!cells.every(({ perplexity }) => perplexity)) {
    const pooled = cells[0]!.estimate;
    return pooled && cells.length === 1 ? { pooled, mean: NaN, bitsPerByte: NaN, tokens: 0, bytes: 0 } : null;
  }
  const parts = cells.map(({ perplexity, total }) => ({ ...perplexity!, total }));
  const [tokens, bytes] = [sum(parts.map((part) => part.tokens)), sum(parts.map((part) => part.bytes))];
  return {
    pooled: Math.exp(sum(parts.map((part) => Math.log(part.pooled) * part.tokens)) / tokens),
    mean: sum(parts.map((part) => part.mean * part.total)) / sum(parts.map((part) => part.total)),
    bitsPerByte: sum(parts.map((part) => part.bitsPerByte * part.bytes)) / bytes,
    tokens,
    bytes,
  };
}

/** The positions of a language's perplexity tasks and of its benchmarks. */
export function tasksIn({ tasks }: Study, language: string | undefined): { texts: number[]; benchmarks: number[] } {
  const own = [...tasks.keys()].filter((task) => languageOf(tasks[task]!) === language);
  const texts = own.filter((task) => isPerplexity(tasks[task]!));
  return { texts, benchmarks: own.filter((task) => !texts.includes(task)) };
}

function scoresIn({ study, cells, tokensDiffer }: Scores, stage: number, language: string): LanguageScores {
  const { texts, benchmarks } = tasksIn(study, language);
  const over = <T>(tasks: number[], summarise: (cells: Cell[]) => T): T | null => {
    const own = tasks.map((task) => cells[stage]![task]!);
    return own.length > 0 && own.every((cell) => scoreOf(cell) !== null) ? summarise(own) : null;
  };
  return {
    normalizedAccuracy: over(benchmarks, (own) => mean(own.map(({ estimate }) => estimate!)) / 100),
    plainAccuracy: over(benchmarks, (own) =>
      own.every(({ accuracy }) => accuracy !== undefined) ? mean(own.map(({ accuracy }) => accuracy!)) / 100 : null,
    ),
    perplexity: over(texts, pool),
    isInBits: texts.some((task) => tokensDiffer[task]),
  };
}

export const lossMeasureOf = ({ isInBits }: LanguageScores): 'bits per byte' | 'perplexity' =>
  isInBits ? 'bits per byte' : 'perplexity';

function lossRise(before: LanguageScores, after: LanguageScores): number | null {
  const measure = after.isInBits ? 'bitsPerByte' : 'pooled';
  return before.perplexity && after.perplexity && 100 * (after.perplexity[measure] / before.perplexity[measure] - 1);
}

/** `isComparable` tells whether a stage may be compared with the first. */
export function transferOf(scores: Scores, isComparable: (stage: number) => boolean): StageTransfer[] | undefined {
  const { transfer, stages, tasks } = scores.study;
  if (!transfer) return undefined;
  const { source, target } = transfer;
  const codes = [...new Set([source, target, ...tasks.flatMap((task) => languageOf(task) ?? [])])];
  const byStage = stages.map((_, stage) =>
    Object.fromEntries(codes.map((code) => [code, scoresIn(scores, stage, code)])),
  );
  const first = byStage[0]!;

  return byStage.map((languages, stage): StageTransfer => {
    const [kept, gained] = [languages[source]!.normalizedAccuracy, languages[target]!.normalizedAccuracy];
    const own = { languages, normalizedAccuracy: kept === null || gained === null ? null : (kept + gained) / 2 };
    if (stage === 0 || !isComparable(stage)) return { ...own, forgetting: null, learning: null, accuracyGain: null };
    const targetRise = lossRise(first[target]!, languages[target]!);
    const gainedAtFirst = first[target]!.normalizedAccuracy;
    return {
      ...own,
      forgetting: lossRise(first[source]!, languages[source]!),
      learning: targetRise && -targetRise,
      accuracyGain: gained === null || gainedAtFirst === null ? null : gained - gainedAtFirst,
    };
  });
}
