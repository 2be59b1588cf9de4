/** Which findings get a sentence. One task's story along one sequence is told once. */
import { groupBy } from '../../common/groups';
import { sequencesOf } from '../../study/sequences';
import { changeOf, directionOf, estimatedLoss, type Finding } from './finding';
import type { Report } from '../report';

/** One change speaks for another if it has this share of its size. */
const MOST = 3 / 4;

const sizeOf = (finding: Finding): number => Math.abs(changeOf(finding));

/** The largest first. */
export const bySize = (findings: readonly Finding[]): Finding[] => findings.toSorted((a, b) => sizeOf(b) - sizeOf(a));

function storyOf(report: Report, findings: readonly Finding[]): Finding[] {
  const ends = findings.find(({ role }) => role === 'ends');
  const [losses, gains] = (['loss', 'gain'] as const).map((direction) =>
    bySize(findings.filter((finding) => directionOf(report, finding) === direction)),
  ) as [Finding[], Finding[]];

  const atEnd = losses.filter(({ to, verdict }) => to === ends?.to && verdict !== 'dipped');
  // A larger fall from a peak speaks for the ends only under the same verdict.
  const lasting = atEnd.filter((loss, rank) => rank === 0 || (loss === ends && loss.verdict !== atEnd[0]!.verdict));
  const passing = losses.filter(
    (loss) => !atEnd.includes(loss) && !lasting.some((one) => one.from < loss.to && sizeOf(one) >= MOST * sizeOf(loss)),
  );
  // The stage that learned the task gets the credit, if the gain was mostly its own.
  const gain = gains.find((one) => one.role === 'learning' && sizeOf(one) >= MOST * sizeOf(gains[0]!)) ?? gains[0];
  const told = [...lasting, ...passing, ...(gain ? [gain] : [])];
  if (lasting.length > 0) return told;
  if (ends?.verdict === 'held') return told.length > 0 ? told : [ends];

  const [doubt] = findings
    .filter(({ verdict }) => verdict === 'open' || verdict === 'first-token')
    .filter((one) => one === ends || (ends?.verdict !== 'first-token' && estimatedLoss(report, one) > 0))
    .toSorted((a, b) => estimatedLoss(report, b) - estimatedLoss(report, a));
  return doubt ? [...told, doubt] : told;
}

/** The verdicts, the tables and each task's figure all ask for them. */
const toldOf = new WeakMap<Report, Finding[]>();

export function toldFindings(report: Report): readonly Finding[] {
  if (toldOf.has(report)) return toldOf.get(report)!;
  const byTask = [...groupBy(report.evidence?.findings ?? [], ({ task }) => task).values()];
  const told = sequencesOf(report.study.stages).flatMap((sequence) =>
    byTask.flatMap((findings) =>
      storyOf(
        report,
        findings.filter(({ to }) => sequence.includes(to)),
      ),
    ),
  );
  return toldOf.set(report, [...new Set(told)]).get(report)!;
}

/** The losses that have a verdict, the largest first. */
export const toldLosses = (report: Report): Finding[] =>
  bySize(toldFindings(report).filter((finding) => directionOf(report, finding) === 'loss'));

/** The tasks on which a sentence rests on the lenient score. */
export const lenientTasks = (report: Report): number[] =>
  toldFindings(report).flatMap(({ task, isLenient }) => (isLenient ? task : []));
