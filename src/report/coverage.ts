/** What a report says nothing of, so that no sentence reads as if it did. */
import { sequencesOf } from '../study/sequences';
import { unalikePair } from './comparable';
import { scoredStages, type Report } from './report';

/** A sentence for each stage whose checkpoint could not be scored. */
export function faultsOf({ stages }: Report): string[] {
  return stages.flatMap(({ fault }) => fault ?? []);
}

/** The names of the stages with a fault, and of the last stages that lack a score. */
export function unscoredStages({ study, stages, scores }: Report): string[] {
  const ends = sequencesOf(study.stages).map((sequence) => sequence.at(-1)!);
  return study.stages.flatMap(({ name }, stage) =>
    stages[stage]!.fault !== undefined || (ends.includes(stage) && scores[stage]!.includes(null)) ? name : [],
  );
}

/** Whether more than the weights differs between the stages that have a score on the task. */
export function isRunUnalike(report: Report, task: number): boolean {
  return unalikePair(report, scoredStages(report, task), task) !== undefined;
}
