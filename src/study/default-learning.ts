/** Which stage is taken to have learned a task, where the user has not said. */
import { pathTo } from './sequences';
import { isPerplexity, type Stage, type Study, type Task } from './study';

/** Of the seven vision benchmarks, those that the paper's jointly tuned base had learned. */
export const JOINT_BENCHMARKS = ['textcaps', 'vqav2', 'ocrvqa'];

/**
 * Until the user says otherwise, the first stage knows every task, so that F_t answers "what did I break?".
 * In a language transfer, the later stages learn the target language. In continual tuning, each learns the next task.
 */
export function isLearnedByDefault({ transfer, setting, tasks }: Study, position: number, task: Task): boolean {
  if (setting) {
    const isInBase = (entry: Task): boolean =>
      isPerplexity(entry) || (setting === 'joint' && JOINT_BENCHMARKS.includes(entry.benchmark));
    if (isInBase(task)) return position === 0 && !isPerplexity(task);
    return tasks.filter((entry) => !isInBase(entry))[position - 1] === task;
  }
  return transfer && task.language === transfer.target ? position > 0 : position === 0;
}

export function learnedByDefault(study: Study, position: number): string[] {
  return study.tasks.filter((task) => isLearnedByDefault(study, position, task)).map(({ name }) => name);
}

export function hasDefaultLearning(study: Study): boolean {
  const ticks = ({ stages }: Study): string => JSON.stringify(stages.map(({ learned }) => learned.toSorted()));
  return ticks(study) === ticks(withDefaultLearning(study));
}

/**
 * The first stage is the point of comparison because of what it is taken to know. So that goes to the stage that takes
 * its place, which in turn hands over what a second stage is taken to learn. Returns both, the new first one first.
 */
export function withFirstPlaceTraded(study: Study, first: Stage, next: Stage): [Stage, Stage] {
  const known = first.learned.filter((task) => learnedByDefault(study, 0).includes(task));
  const trained = next.learned.filter((task) => learnedByDefault(study, 1).includes(task));
  const traded = (stage: Stage, lost: string[], gained: string[]): Stage => ({
    ...stage,
    learned: [...new Set([...gained, ...stage.learned.filter((task) => !lost.includes(task))])],
  });
  return [traded(next, trained, known), traded(first, known, trained)];
}

export function withDefaultLearning(study: Study): Study {
  const learnedAt = (stage: number): string[] => learnedByDefault(study, pathTo(study.stages, stage).length - 1);
  return { ...study, stages: study.stages.map((stage, position) => ({ ...stage, learned: learnedAt(position) })) };
}
