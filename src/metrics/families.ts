/**
 * Each pair of stages is tested once, and corrected with its family. The ends of the sequences are a family of their
 * own, so no checkpoint between them can touch their verdicts.
 */
import { groupBy } from '../groups';
import { keyOf, type Question } from './questions';
import type { Report } from './report';
import { ALPHA, holm } from './statistics/inference';
import {
  compare,
  compareLenient,
  compareRests,
  jointP,
  movesApart,
  type Comparison,
  type Rest,
  type Sample,
} from './statistics/samples';

/** A family is held to 5% divided by this. A false loss is then expected in at most 2.5% + 1.25% of studies. */
const STRICTNESS = { ends: 1, between: 2, parts: 1 };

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
  const pairs = Array.from(groupBy(asked, keyOf).values(), (own) => own.find(({ role }) => role === 'ends') ?? own[0]!);
  const families = groupBy(pairs, (pair) => (isPart(pair) ? 'parts' : pair.role === 'ends' ? 'ends' : 'between'));
  return new Map([...families].flatMap(([family, own]) => testFamily(report, samples, own, STRICTNESS[family])));
}
