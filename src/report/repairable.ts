/** Which stages of a result a repair is offered for. */
import type { Result } from '../result/result';
import { pathTo } from '../study/sequences';
import { isTrained, type Report } from './report';
import { differenceBetween, isLoss } from './verdicts/change';

export interface Repairable {
  name: string;
  /** Without a task that it was taught, a repair could not tell what to keep. */
  isTaught: boolean;
}

/** Whether the stage is a checkpoint, with or without adapters, that can be trained and saved. */
function isTrainable({ study, stages }: Report, stage: number): boolean {
  const path = pathTo(study.stages, stage);
  const start = path.findLastIndex((step) => study.stages[step]!.model !== undefined);
  return path.slice(Math.max(0, start)).every((step) => {
    const [{ merge, endpoint, outputs }, { fault, ggufType, rounding }] = [study.stages[step]!, stages[step]!];
    return start >= 0 && !merge && !endpoint && !outputs && !fault && !ggufType && rounding === study.precision;
  });
}

/** A repair leads back towards the first stage, so it wins back only what that one could do. */
function hasForgotten(report: Report, stage: number): boolean {
  const { study, evidence, checkup } = report;
  const isLast = stage === study.stages.findLastIndex((_, other) => isTrained(report, other));
  if (isLast && checkup?.overallLoss !== undefined) return true;
  return evidence!.findings.some(
    ({ verdict, to, task }) =>
      verdict === 'forgotten' &&
      pathTo(study.stages, stage).includes(to) &&
      isLoss(report, { task, difference: differenceBetween(report, 0, stage, task) }),
  );
}

/** The ends of the sequences come first. */
export function repairableIn({ tasks }: Result, report: Report): Repairable[] {
  const { stages } = report.study;
  const hasImages = tasks.some(({ items }) => items.some(({ image }) => image !== undefined));
  if (!report.evidence || hasImages || !isTrainable(report, 0)) return [];
  const all = [...stages.keys()].filter(
    (stage) => stage > 0 && isTrainable(report, stage) && hasForgotten(report, stage),
  );
  const isOnWay = (stage: number): boolean => all.some((end) => end !== stage && pathTo(stages, end).includes(stage));
  return [...all.filter((stage) => !isOnWay(stage)), ...all.filter(isOnWay)].map((stage) => ({
    name: stages[stage]!.name,
    isTaught: pathTo(stages, stage).some((step) => step > 0 && stages[step]!.learned.length > 0),
  }));
}
