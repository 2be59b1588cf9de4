/** What the page shows of a run. It is plain data, and each list of scores has an entry for each of the run's `tasks`. */
import type { Settings, TaskName } from './settings';
import type { Scene } from './world/scene';

/** The scores on the test items after so many steps, which are counted over all stages. */
export interface Point {
  step: number;
  scores: number[];
}

/** A test item with the model's latest answer. */
export interface Sample {
  task: TaskName;
  scene: Scene;
  question: string;
  /** The right answer, or one of the reference captions. */
  expected: string;
  answer: string;
  /** 0 or 100 for a question, and CIDEr for a caption. */
  score: number;
  /** What it answered at the end of the task's own stage, once that stage has ended. */
  whenLearned?: string;
}

/** A row of the matrix. The first is the base. */
export interface StageRow {
  name: string;
  learned: TaskName[];
  scores: number[];
  /** A_t, F_t and the noise floor of F_t, where the stage has them. */
  average: number | null;
  forgetting: number | null;
  floor: number | null;
}

/**
 * The weights that the adapter changes, as a grid of cells. A cell is a square of one matrix, each layer has `layerRows`
 * rows of cells, and the layer's matrices lie side by side.
 */
export interface WeightGrid {
  rows: number;
  layerRows: number;
  columns: number;
  /** The names are those of the checkpoint, such as q_proj. */
  matrices: { name: string; columns: number }[];
}

/** How one stage's update runs into the weights of one older task. Each map has a cell's mean, row after row. */
export interface Clash {
  stage: number;
  old: TaskName;
  /** How much the old task's loss depends on each weight. The mean over all weights is 1. */
  leans: Float32Array;
  /** The square of what the stage has added to each weight. */
  moved: Float32Array;
  /** The product of the two, taken weight by weight. */
  overlap: Float32Array;
  /** The mean of `overlap`. It is what regularisation keeps small. */
  total: number;
  /** The share of `moved` that lies on the tenth of the weights that the old task leans on most. Chance gives 0.1. */
  onLeanedTenth: number;
  /** The points that the old task has lost since the stage began. */
  fall: number;
  /** Regularisation by similarity holds the old task's weights with one minus this. */
  similarity?: number;
}

export interface RunView {
  id: number;
  settings: Settings;
  /** Those that the base knows, and then the order. */
  tasks: TaskName[];
  /** How many steps are done, of `settings.steps` for each stage. */
  step: number;
  /** What the run is doing, such as "Learning questions, branch 2 of round 1". */
  activity: string;
  /** The first is the base's. */
  points: Point[];
  /** Two for each task. */
  samples: Sample[];
  stages: StageRow[];
  grid: WeightGrid;
  /** Those of the stage in training change with every point. An adapter for each task has none: no stage moves another's. */
  clashes: Clash[];
  /** The stored result. The run has one once it has ended. */
  resultId?: string;
}

/** One stage's answer to a student's own question. */
export interface Reply {
  stage: string;
  text: string;
  /** With an adapter for each task, the one that the router chose. */
  adapter?: TaskName;
}
