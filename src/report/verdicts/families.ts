/**
 * Each pair of stages is tested once, and corrected with its family. The ends of the sequences are a family of their
 * own, so no checkpoint between them can touch their verdicts.
 */
import { groupBy } from '../../common/groups';
import { keyOf, type Question } from './questions';
import type { Report } from '../report';
import { ALPHA, holm } from '../../metrics/statistics/inference';
import {
  compare,
  compareLenient,
  compareRests,
  jointP,
  movesApart,
  type Comparison,
  type Rest,
  type Sample,
} from '../../metrics/statistics/samples';

/** Each family is two-sided at its level, so noise gives a false loss in at most half the sum of the first three. */
const LEVELS = { ends: ALPHA, retention: 0.02, between: 0.01, parts: ALPHA };

export interface Tested extends Comparison {
  /** After the correction for all that was tested with it. */
  adjustedP: number;
  isReal: boolean;
}

export interface PairTests {
  test?: Tested;
  /** Of the lenient score, where it moved otherwise than the strict one. */
  lenient?: Tested;
  withoutFirstToken?: Rest;
  /** What the correction multiplies the smallest p-value of its family by. */
  correction: number;
}

export function tested(comparison: Comparison, adjustedP: number): Tested {
  return { ...comparison, adjustedP: Math.min(1, adjustedP), isReal: adjustedP < ALPHA };
}

function testFamily(
  report: Report,
  samples: readonly Sample[],
  pairs: readonly Question[],
  strictness: number,
): [string, PairTests][] {
  const compared = pairs.map(({ task, from, to }) => {
    const [sample, inBits] = [samples[task]!, report.tokensDiffer[task]!];
    const strict = compare(sample, from, to, inBits);
    const lenient = strict && movesApart(sample, from, to) ? compareLenient(sample, from, to) : undefined;
    return { strict, lenient, rest: compareRests(sample, from, to, inBits) };
  });
  const adjusted = holm(
    compared.flatMap(({ strict, lenient, rest }) => [strict ? jointP(strict, rest) : [], lenient?.p ?? []].flat()),
  ).map((p) => p * strictness);
  let next = 0;
  return compared.map(({ strict, lenient, rest }, index) => [
    keyOf(pairs[index]!),
    {
      test: strict && tested(strict, adjusted[next++]!),
      lenient: lenient && tested(lenient, adjusted[next++]!),
      withoutFirstToken: rest,
      correction: adjusted.length * strictness,
    },
  ]);
}

/** By `keyOf` a pair. `samples` is by task. The parts of a group get tints and no verdicts, so they stand apart. */
export function testPairs(
  report: Report,
  samples: readonly Sample[],
  questions: readonly Question[],
): Map<string, PairTests> {
  const isPart = ({ task }: Question): boolean => report.tasks[task]!.isPart === true;
  const asked = questions.filter((question) => question.role === 'step' || !isPart(question));
  const familyOf = (alike: readonly Question[]): keyof typeof LEVELS =>
    isPart(alike[0]!)
      ? 'parts'
      : ((['ends', 'retention'] as const).find((role) => alike.some((one) => one.role === role)) ?? 'between');
  const families = groupBy(groupBy(asked, keyOf).values(), familyOf);
  return new Map(
    [...families].flatMap(([family, own]) =>
      testFamily(
        report,
        samples,
        own.map(([pair]) => pair!),
        ALPHA / LEVELS[family],
      ),
    ),
  );
}
