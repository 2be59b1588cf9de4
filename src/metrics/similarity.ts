/** He et al.'s task similarity: the product of image, instruction and answer similarity, beside the forgetting of each pair. */
import { mean, sum } from '../common/numbers';
import { parentOf, pathTo } from '../study/sequences';
import { scoreChange, type Matrix } from './continual';

export const SIMILARITY_KINDS = ['image', 'instruction', 'answer'] as const;

export type SimilarityKind = (typeof SIMILARITY_KINDS)[number];

/** A task's mean embeddings. */
export type TaskVectors = Partial<Record<SimilarityKind, number[]>>;

export interface TaskPair {
  stage: number;
  /** The task that the stage learned, and one that was learned before. */
  added: number;
  old: number;
  /** A kind that some task lacks is left out. */
  parts: Partial<Record<SimilarityKind, number>>;
  similarity: number;
  /** The points that the old task lost at this stage. */
  fall: number | null;
}

const dot = (a: readonly number[], b: readonly number[]): number => sum(a.map((value, index) => value * b[index]!));

const cosine = (a: readonly number[], b: readonly number[]): number => dot(a, b) / Math.sqrt(dot(a, a) * dot(b, b));

/** The sigmoid of a cosine's z-score among all pairs of tasks. It therefore depends on which other tasks there are. */
function standardised(own: number, vectors: readonly (readonly number[])[]): number {
  const all = vectors.flatMap((a, index) => vectors.slice(0, index).map((b) => cosine(a, b)));
  if (all.length === 1) return own;
  const centre = mean(all);
  const spread = Math.sqrt(sum(all.map((value) => (value - centre) ** 2)) / (all.length - 1));
  // Tasks on the same images differ by float32 noise alone, which standardising must not magnify.
  return spread < 1e-6 ? 0.5 : 1 / (1 + Math.exp((centre - own) / spread));
}

/** `present` are the tasks so far, with these two. */
export function similarityOf(
  added: TaskVectors,
  old: TaskVectors,
  present: readonly TaskVectors[],
): Pick<TaskPair, 'parts' | 'similarity'> {
  const parts = SIMILARITY_KINDS.filter((kind) => present.every((task) => task[kind])).map((kind) => {
    const all = present.map((task) => task[kind]!);
    return [kind, standardised(cosine(added[kind]!, old[kind]!), all)] as const;
  });
  return { parts: Object.fromEntries(parts), similarity: parts.reduce((product, [, part]) => product * part, 1) };
}

export function taskPairs(matrix: Matrix, vectors: readonly (TaskVectors | null)[]): TaskPair[] {
  const { stages, tasks } = matrix;
  const learnedBy = (stage: number): number[] =>
    tasks.flatMap(({ name }, task) =>
      vectors[task] && pathTo(stages, stage).some((step) => stages[step]!.learned.includes(name)) ? task : [],
    );

  return stages.flatMap((_, stage) => {
    const parent = parentOf(stages, stage);
    if (parent === undefined) return [];
    const older = learnedBy(parent);
    const pairOf = (added: number, old: number): TaskPair => {
      const present = [...older, added].map((task) => vectors[task]!);
      const fall = scoreChange(matrix, old, stage, parent);
      return { stage, added, old, ...similarityOf(vectors[added]!, vectors[old]!, present), fall };
    };
    return learnedBy(stage)
      .filter((task) => !older.includes(task))
      .flatMap((added) => older.map((old) => pairOf(added, old)));
  });
}
