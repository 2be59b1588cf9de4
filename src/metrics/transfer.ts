/**
 * Language transfer as Alexandrov et al. 2024 measure it. Forgetting is read from source-language perplexity alone,
 * since replayed instruction data can lift a benchmark while the language itself decays.
 */
import { mean, sum } from '../common/numbers';
import { isPerplexity, languageOf, type Study } from '../study/study';
import { languageName } from '../common/words';
import { scoreOf, type Cell, type Perplexity } from './cell';

export interface LanguageScores {
  /** The unweighted mean over the language's benchmarks, from 0 to 1. */
  normalizedAccuracy: number | null;
  /** The same without length normalisation. */
  plainAccuracy: number | null;
  /** Over all the language's held-out texts. */
  perplexity: Perplexity | null;
  /** Whether stages cut those texts differently, so that only bits per byte compare. */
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

function pool(cells: readonly Cell[]): Perplexity {
  const parts = cells.map(({ perplexity, total }) => {
    const { pooled, mean, bitsPerByte, tokens, bytes } = perplexity!;
    return {
      loss: Math.log(pooled) * tokens,
      bits: bitsPerByte * bytes,
      perplexities: mean * total,
      tokens,
      bytes,
      total,
    };
  });
  const all = (field: keyof (typeof parts)[number]): number => sum(parts.map((part) => part[field]));
  return {
    pooled: Math.exp(all('loss') / all('tokens')),
    mean: all('perplexities') / all('total'),
    bitsPerByte: all('bits') / all('bytes'),
    tokens: all('tokens'),
    bytes: all('bytes'),
  };
}

/** Perplexities that came without their documents cannot be pooled, and have no bits per byte. */
function bare(cells: readonly Cell[]): Perplexity | null {
  const { estimate } = cells[0]!;
  return estimate && cells.length === 1 ? { pooled: estimate, mean: NaN, bitsPerByte: NaN, tokens: 0, bytes: 0 } : null;
}

function scoresIn({ study, cells, tokensDiffer }: Scores, stage: number, language: string): LanguageScores {
  const tasks = (wantsPerplexity: boolean): number[] =>
    study.tasks.flatMap((task, index) =>
      languageOf(task) === language && isPerplexity(task) === wantsPerplexity ? index : [],
    );
  const over = <T>(wanted: number[], summarise: (cells: Cell[]) => T): T | null => {
    const own = wanted.map((task) => cells[stage]![task]!);
    return own.length > 0 && own.every((cell) => scoreOf(cell) !== null) ? summarise(own) : null;
  };
  return {
    normalizedAccuracy: over(tasks(false), (own) => mean(own.map(({ estimate }) => estimate!)) / 100),
    plainAccuracy: over(tasks(false), (own) => mean(own.map(({ accuracy, estimate }) => accuracy ?? estimate!)) / 100),
    perplexity: over(tasks(true), (own) => (own.every(({ perplexity }) => perplexity) ? pool(own) : bare(own))),
    isInBits: tasks(true).some((task) => tokensDiffer[task]),
  };
}

export const lossMeasureOf = ({ isInBits }: LanguageScores): 'bits per byte' | 'perplexity' =>
  isInBits ? 'bits per byte' : 'perplexity';

function lossRise(
  { perplexity: now, isInBits }: LanguageScores,
  { perplexity: before }: LanguageScores,
): number | null {
  const measure = isInBits ? 'bitsPerByte' : 'pooled';
  return now && before && 100 * (now[measure] / before[measure] - 1);
}

/** `isComparable` tells whether a stage may be held against the first. */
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
    const [targetRise, gainedAtFirst] = [
      lossRise(languages[target]!, first[target]!),
      first[target]!.normalizedAccuracy,
    ];
    return {
      ...own,
      forgetting: lossRise(languages[source]!, first[source]!),
      learning: targetRise && -targetRise,
      accuracyGain: gained === null || gainedAtFirst === null ? null : gained - gainedAtFirst,
    };
  });
}

export function transferWarnings({ transfer, tasks }: Study): string[] {
  if (!transfer) return [];
  const lacking = (language: string, lost: string): string[] =>
    tasks.some((task) => isPerplexity(task) && languageOf(task) === language)
      ? []
      : [
          `${lost} is read from held-out ${languageName(language)} text. Add a perplexity task with the language "${language}".`,
        ];
  const unplaced = tasks
    .filter((task) => languageOf(task) === undefined)
    .map(({ name }) => `Task "${name}" has no language, so it counts for neither. Give it one.`);
  return [...lacking(transfer.source, 'Forgetting'), ...lacking(transfer.target, 'Learning'), ...unplaced];
}
