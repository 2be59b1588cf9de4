/** The matrix as a heat map: of the scores, or of each cell's change from the best earlier stage. */
import { bestOf } from '../../metrics/continual';
import { parentOf, pathTo } from '../../study/sequences';
import { isLowerBetter, isPerplexity } from '../../study/study';
import { isComparable, isConfounded, scoredStages, stageName, type Report } from '../report';
import { differenceBetween, isLoss } from '../verdicts/change';
import { formatAt, formatChange, valueAt } from '../wording';
import { most, qualifyFall, scoreTitle, type Figure } from './figure';
import { heatPlot, type HeatCell, type Shade } from './heat-plot';

/** The scale of changes ends at the first of these that no change passes, or at the last. */
const FULL_CHANGES = [10, 20, 40, 60, 100];

export function scoreMap(report: Report, tasks: readonly number[]): Figure[] {
  const isLower = (task: number): boolean => isLowerBetter(report.study.tasks[task]!);
  const cells = tasks.flatMap((task) => {
    const stages = scoredStages(report, task);
    // A perplexity or a loss has no fixed scale, so it is shaded against the task's lowest.
    const lowest = Math.min(...stages.map((stage) => valueAt(report, stage, task)!));
    const depthAt = (stage: number): number =>
      isLower(task) ? (100 * lowest) / valueAt(report, stage, task)! || 100 : report.scores[stage]![task]!;
    return stages.map((stage) => ({
      stage,
      task,
      text: formatAt(report, stage, task),
      depth: depthAt(stage),
      isLoss: false,
    }));
  });
  if (cells.length === 0) return [];
  const scores = cells.filter(({ task }) => !isLower(task));
  const finding =
    scores.length > 0 ? `The highest score is ${describe(report, darkest(scores))}` : 'Perplexity by stage';
  const full = Math.max(100, 100 * Math.ceil(darkest(cells).depth / 100));
  const scale = [0, 0.25, 0.5, 0.75, 1].map((share): Shade => {
    return { text: String((share * full) / (report.study.transfer ? 100 : 1)), depth: share * full, isLoss: false };
  });
  const ratio = `the task’s lowest value ${report.study.transfer ? 'as a share' : 'in per cent'} of the cell’s`;
  const measure = scoreTitle(report) + (tasks.some(isLower) ? `, or where lower is better, ${ratio}` : '');
  const figure: Figure = {
    name: 'matrix-scores',
    title: 'Scores',
    finding,
    hint: 'A stronger shade is better.',
    isWide: true,
    draw: (options) => heatPlot(report, { tasks, cells, measure, scale }, options),
  };
  return [figure];
}

export function changeMap(report: Report, tasks: readonly number[]): Figure[] {
  const cells = tasks.flatMap((task) => {
    const best = bestEarlier(report, task);
    return scoredStages(report, task).map((stage): HeatCell => {
      if (best[stage] === undefined) return { stage, task, text: '', depth: 0, isLoss: false };
      const difference = differenceBetween(report, best[stage], stage, task);
      const text = formatChange(report, task, difference);
      return { stage, task, text, depth: Math.abs(difference), isLoss: isLoss(report, { task, difference }) };
    });
  });
  if (cells.length === 0 || report.study.stages.length === 1) return [];
  const losses = cells.filter((cell) => cell.isLoss);
  const worst = losses.length > 0 ? darkest(losses) : undefined;
  const finding = worst ? `The largest loss is ${describe(report, worst)}` : 'No score falls below an earlier one';
  const { depth: deepest } = darkest(cells);
  const full = FULL_CHANGES.find((depth) => depth >= deepest) ?? FULL_CHANGES.at(-1)!;
  const scale = [-1, -0.5, 0, 0.5, 1].map((share): Shade => {
    const depth = Math.abs(share) * full;
    const end = `${deepest > full ? '≥' : ''}${depth} ${share < 0 ? 'worse' : 'better'}`;
    return { text: depth === full ? end : String(depth), depth, isLoss: share < 0 };
  });
  const hasTexts = tasks.some((task) => isPerplexity(report.study.tasks[task]!));
  const measure = `Change in points${report.study.transfer ? ' of 0.01' : ''}${hasTexts ? ', or for a text in per cent' : ''}`;
  const figure: Figure = {
    name: 'matrix-change',
    title: 'Change from the best earlier stage',
    finding: finding + qualifyFall(report, worst?.depth ?? 0, worst?.task),
    hint: 'Each cell against the best earlier stage of its own sequence, the first stage included.',
    isWide: true,
    draw: (options) => heatPlot(report, { tasks, cells, measure, scale }, options),
  };
  return [figure];
}

const darkest = (cells: readonly HeatCell[]): HeatCell => most(cells, ({ depth }) => depth);

const describe = (report: Report, { stage, task, text }: HeatCell): string =>
  `${text}, on ${report.study.tasks[task]!.name} at ${stageName(report, stage)}`;

/** By stage: the best earlier stage that can be compared. Unlike F_t's peak, it may always be the zero-shot row. */
function bestEarlier(report: Report, task: number): (number | undefined)[] {
  const { stages, tasks } = report.study;
  const [isMixed, sign] = [isConfounded(report, task), isLowerBetter(tasks[task]!) ? -1 : 1];
  const best: (number | undefined)[] = [];
  for (const stage of stages.keys()) {
    const parent = parentOf(stages, stage);
    // If all stages can be compared, the best so far is the parent or the best before it.
    const earlier = isMixed ? pathTo(stages, stage).slice(0, -1) : [best[parent ?? -1] ?? [], parent ?? []].flat();
    const scored = earlier.filter(
      (one) => report.scores[one]![task] !== null && (!isMixed || isComparable(report, one, stage, task)),
    );
    best.push(bestOf(scored, (one) => sign * valueAt(report, one, task)!));
  }
  return best;
}
