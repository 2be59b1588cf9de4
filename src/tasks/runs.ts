/** Draws a task's sample as runs of rows whose images lie side by side on the Hub, which keeps its download small. */
import { range } from '../common/numbers';
import { sampleRuns } from '../data/sample';
import { allEntries, isScorable, type DataSet, type Scorable } from './data';

/** Fewer runs give an interval that is too wide to be of use. */
const FEWEST_RUNS = 4;

export const RUNS_NOTICE =
  'Images were sampled in runs of neighbouring rows, which saves downloads and widens the intervals. ' +
  'For narrower ones, set the "sampling" of those tasks to "rows".';

export interface Runs {
  /** The sampled rows, in the order in which a rising limit takes them in. */
  drawn: number[];
  /** By the position of a sampled row. */
  runOf: Map<number, number>;
}

function groupsOfSizes(sizes: readonly number[]): number[][] {
  let end = 0;
  return sizes.map((size) => range(size).map(() => end++));
}

/** The positions of the rows, by the row group that holds their images, and in the order of those. */
async function groupsOf(data: DataSet, imageGroups: readonly number[]): Promise<number[][]> {
  if (data.groupSizes) return groupsOfSizes(data.groupSizes);
  const rowsOfImage: number[][] = [];
  for (const { position, example, storedImage } of (await allEntries(data)).filter(isScorable))
    (rowsOfImage[data.images!.positions?.get(example.image!) ?? storedImage ?? 0] ??= []).push(position);
  return groupsOfSizes(imageGroups).map((images) => images.flatMap((image) => rowsOfImage[image] ?? []));
}

/** Undefined where runs would save nothing, or where there are too few of them. */
export async function drawRuns(data: DataSet, limit: number | undefined, seed: number): Promise<Runs | undefined> {
  const imageGroups = data.images?.stored.groupSizes;
  if (!imageGroups || limit === undefined || limit >= data.stamp.rows) return undefined;
  const groups = (await groupsOf(data, imageGroups)).filter(({ length }) => length > 0);
  if (groups.length < FEWEST_RUNS) return undefined;
  const sizes = groups.map(({ length }) => length);
  const runOf = new Map(sampleRuns(sizes, limit, seed).map(({ group, row }) => [groups[group]![row]!, group]));
  return { drawn: [...runOf.keys()], runOf };
}

/** Questions on one image are not independent either, so they count to one run even where they lie in two. */
export function runsOfItems(sample: readonly Scorable[], { runOf }: Runs): number[] {
  const ofImage = new Map(sample.map(({ example, position }) => [example.image ?? position, runOf.get(position)!]));
  return sample.map(({ example, position }) => ofImage.get(example.image ?? position)!);
}
