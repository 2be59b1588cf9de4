/** A cell while the run lasts. It counts every finished item, and estimates only from those that are a fair sample. */
import type { Cell } from '../metrics/cell';
import { failureIn } from '../result/failures';
import type { Plan } from './plan';
import { liveCell, onlySample } from '../report/report-of';
import { fairSample, type CellResponses } from '../result/result';

export class LiveCell {
  /** Both are kept between reports: a pass changes one cell's count, and only the end of a part its estimate. */
  private estimated?: Cell;
  private counted?: Cell;
  /** The items that the estimate rests on. */
  private sample = new Set<number>();

  constructor(
    private readonly plan: Plan,
    private readonly stage: number,
    private readonly task: number,
    private readonly responses: () => CellResponses,
  ) {
    this.closeSample();
  }

  change(): void {
    this.counted = undefined;
  }

  closeSample(): void {
    this.sample = fairSample(this.plan.tasks[this.task]!.order, this.responses());
    this.estimated = this.counted = undefined;
  }

  current(): Cell {
    return (this.counted ??= this.count(this.responses()));
  }

  private count(responses: CellResponses): Cell {
    const { study, stages, tasks } = this.plan;
    const cellOf = (some: CellResponses): Cell => liveCell(study, this.stage, this.task, tasks[this.task]!, some);
    if (!stages[this.stage]!.model || !responses.includes(null)) return cellOf(responses);
    this.estimated ??= cellOf(onlySample(this.sample, responses));
    const counting = responses.filter((answered) => failureIn(answered ?? []) === undefined);
    return {
      ...this.estimated,
      sampled: this.estimated.done,
      done: counting.filter(Boolean).length,
      total: counting.length,
    };
  }
}
