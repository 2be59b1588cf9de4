/**
 * `report` holds all that is shown of a result: scores, verdicts, tables, figures and exports. `reportOf` builds the
 * `Report` that this file describes, and the page and the command line draw the same one.
 */
import { groupBy } from '../common/groups';
import { quotedList } from '../common/words';
import type { Cell } from '../metrics/cell';
import type { Matrix } from '../metrics/continual';
import type { TaskPair } from '../metrics/similarity';
import type { Comparison, Difference } from '../metrics/statistics/samples';
import type { StageTransfer } from '../metrics/transfer';
import type { StageProvenance } from '../result/result';
import { isAbility, isCheckup, isLowerBetter, type Study, type Task } from '../study/study';
import type { TaskProvenance } from '../tasks/record';

export interface Report {
  study: Study;
  stages: (Pick<StageProvenance, 'distance' | 'fault'> & {
    /** The quantization that it is compared under: the study's precision, or an export's own. */
    rounding: string;
    ggufType?: string;
    /** The stage that a GGUF file was made from. Such an export is no part of the training. */
    exportOf?: number;
    /** It is a GGUF file that could not be read. */
    isUnread?: boolean;
  })[];
  tasks: (Pick<TaskProvenance, 'shots' | 'defaultShots' | 'scorer' | 'isPart' | 'setups' | 'errors'> & {
    /** How many rows a sample may draw on. */
    rows?: number;
    /** The score of random guessing. */
    chance?: number;
  })[];
  cells: Cell[][];
  /** By stage and task: the score of each finished cell. */
  scores: (number | null)[][];
  /** A_t by stage. */
  average: (number | null)[];
  /** F_t by stage. */
  forgetting: (number | null)[];
  /** By task: whether the stages tokenize its text differently, so that only bits per byte can be compared. */
  tokensDiffer: boolean[];
  /** By stage, in a language-transfer study. */
  transfer?: StageTransfer[];
  similarity?: TaskPair[];
  isComplete: boolean;
  isRunning: boolean;
  /** The significance tests. They wait until every score is in, since testing during a run raises false alarms. */
  evidence?: Evidence;
  /** In the check of a fine-tune, it may be there before the run ends. */
  checkup?: Checkup;
  /** Sentences on what was asked for and not scored, besides the stages with a `fault`. No limit passes with any. */
  gaps: string[];
  warnings: string[];
}

export interface Checkup {
  /** What it rests on, if the run is not finished. */
  basis?: 'first items' | 'last stage';
  /** What was learned, and what broke. */
  summary: string[];
  groups: VerdictGroup[];
  /** The last checkpoint has a clear loss. */
  isBroken: boolean;
  /** In points, if its loss over all everyday items is a clear one. */
  overallLoss?: number;
  /** It waits for every checkpoint's scores. */
  recommendation?: Recommendation;
}

export interface Recommendation {
  /** The name of the checkpoint to ship. If none is safe, it is the best that there is. */
  stage: string;
  isSafe: boolean;
  reason: string;
}

export interface VerdictGroup {
  kind: 'fault' | 'loss' | 'gain' | 'open' | 'steady' | 'none';
  title: string;
  sentences: VerdictSentence[];
}

export interface VerdictSentence {
  text: string;
  finding?: Finding;
  example?: Example;
}

/** One item, before and after. */
export interface Example {
  question: string;
  replies: { stage: string; text: string }[];
  image?: { name: string; hash?: string };
}

export interface Evidence {
  /** By stage and task: the test of the change from the stage that it was trained from. */
  steps: ((Tested & { lenient?: Tested }) | null)[][];
  /** By stage: the noise floor of F_t. */
  floors: (number | null)[];
  findings: Finding[];
  /** Each GGUF export against the stage that it was made from, and against the first. */
  exports?: Finding[];
  controlPrecision?: string;
}

export interface Tested extends Comparison {
  /** The p-value after the correction for multiple comparisons. */
  adjustedP: number;
  isReal: boolean;
}

export type Verdict =
  | 'forgotten'
  | 'worse'
  | 'dipped'
  | 'drifted'
  | 'learned'
  | 'better'
  | 'held'
  | 'open'
  | 'first-token'
  | 'nothing-to-lose'
  | 'untested';

/** The verdict on one task between two stages, with the tests that it rests on. */
export interface Finding {
  task: number;
  from: number;
  to: number;
  /**
   * Why the pair is compared: first against last (`ends`), before against after training on the task (`learning`), the
   * stage that learned it (`retention`) or a possible `peak` against the last, or a stage against the next (`step`).
   * An `export` is compared with an earlier stage.
   */
  role: 'ends' | 'learning' | 'retention' | 'peak' | 'step' | 'export';
  /** Whether some stage after `from` was trained on the task. */
  wasTrained: boolean;
  /** False while the task is first learned. In a language transfer, it is true only of source-language perplexity. */
  mayBeForgetting: boolean;
  /** It is `untested` if there are no items behind the scores, or too few. */
  verdict: Verdict;
  /** The change in the score: in points, or for a perplexity task in per cent. */
  difference: number;
  test?: Tested;
  /** The test of the lenient score, if that changed differently from the strict one. */
  lenient?: Tested;
  /** Whether the verdict rests on `lenient` and not on `test`. */
  isLenient?: boolean;
  withoutFirstToken?: Difference;
  /** The test of the right choice's log-likelihood, in nats. */
  likelihood?: Tested;
  /** The number of lost items that have the right answer in the wrong form. */
  lostToForm?: number;
  /** The sample size that would settle an open finding. */
  itemsNeeded?: number;
  /** The change on the quantization control's items, at the study's precision (`rounded`) and at the higher one. */
  control?: { items: number; rounded: number; finer: number; survives: boolean };
}

export type Pair = Pick<Finding, 'task' | 'from' | 'to'>;

export const matrixOf = ({ study: { stages, tasks }, scores }: Report): Matrix => ({ stages, tasks, scores });

/** Whether A_t and F_t belong in the report's tables. */
export const hasMetrics = ({ study }: Report): boolean =>
  !study.transfer && !isCheckup(study) && !study.tasks.every(isLowerBetter);

/** Below this score, the base has too few right answers for a loss to show. */
export const LEAST_ABLE = 25;

export const isLacking = ({ study, scores }: Report, task: number): boolean =>
  isAbility(study.tasks[task]!) && (scores[0]![task] ?? Infinity) < LEAST_ABLE;

/** Whether the stage is a part of the training, and not an export of one. */
export const isTrained = ({ stages }: Report, stage: number): boolean => stages[stage]!.exportOf === undefined;

/** The stage itself, or the one that it is an export of. */
export const trainedAt = ({ stages }: Report, stage: number): number => stages[stage]!.exportOf ?? stage;

/** Exports are left out. */
export const scoredStages = (report: Report, task: number): number[] =>
  [...report.scores.keys()].filter((stage) => report.scores[stage]![task] !== null && isTrained(report, stage));

export const tasksWhere = ({ study }: Report, holds: (task: number, entry: Task) => unknown): number[] =>
  [...study.tasks.keys()].filter((task) => holds(task, study.tasks[task]!));

export function taskNames({ study }: Report, tasks: readonly number[], most = 5): string {
  const names = tasks.map((task) => study.tasks[task]!.name);
  return quotedList(names, most);
}

export const stageName = ({ study }: Report, stage: number): string => study.stages[stage]!.name;

/** A sentence for each stage whose checkpoint could not be scored. */
export const faultsOf = ({ stages }: Report): string[] => stages.flatMap(({ fault }) => fault ?? []);

/** The aspects of a task's setup, such as its shots or prompts, that are known for both stages and differ. */
export function setupDifferences({ tasks }: Report, a: number, b: number, task: number): string[] {
  const [first, second] = [tasks[task]!.setups?.[a] ?? {}, tasks[task]!.setups?.[b] ?? {}];
  return Object.keys(first).filter((aspect) => (second[aspect] ?? first[aspect]) !== first[aspect]);
}

/** A gap between two stages is called forgetting only if nothing but their weights differs. */
export const isComparable = (report: Report, a: number, b: number, task: number): boolean =>
  report.stages[a]!.rounding === report.stages[b]!.rounding && setupDifferences(report, a, b, task).length === 0;

/** The first stage of each distinct quantization and setup. A long sequence has few of them, and so few pairs. */
export function distinctSetups({ stages, tasks }: Report, among: readonly number[], task: number): number[] {
  const kindOf = (stage: number): string => JSON.stringify([stages[stage]!.rounding, tasks[task]!.setups?.[stage]]);
  return Array.from(groupBy(among, kindOf).values(), (alike) => alike[0]!);
}

/** Whether some two stages cannot be compared on the task. */
export function isConfounded(report: Report, task: number, among = scoredStages(report, task)): boolean {
  const kinds = distinctSetups(report, among, task);
  const isUnlikeSource = (_: unknown, stage: number): boolean =>
    !isTrained(report, stage) && setupDifferences(report, trainedAt(report, stage), stage, task).length > 0;
  return kinds.some((a) => kinds.some((b) => !isComparable(report, a, b, task))) || report.stages.some(isUnlikeSource);
}
