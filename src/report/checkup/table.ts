/** A checkup has many tasks and few stages, so its table has a row for each task. */
import { isDrift, isLowerBetter } from '../../study/study';
import { isLacking, type Report } from '../report';
import { describeSample, finalValueAt, formatAt, measureName } from '../wording';

export interface TaskRow {
  task: number;
  name: string;
  /** What was measured, and on how many items. */
  hint: string;
  /** By stage. */
  values: string[];
}

export const TABLE_NOTE = 'Accuracy is in per cent. A loss is in nats a token, and lower is better.';

/** A running report may pass `valueAt`, to show estimates too. */
export function taskRows(report: Report, read = finalValueAt): TaskRow[] {
  const { stages, tasks } = report.study;
  return tasks.map((entry, task) => {
    const measure = isDrift(entry)
      ? 'loss on the base’s replies'
      : isLowerBetter(entry) || report.tasks[task]!.scorer
        ? measureName(report, task)
        : 'accuracy';
    const hints = [measure, ...describeSample(report, task), ...(isLacking(report, task) ? ['the base lacks it'] : [])];
    return {
      task,
      name: entry.name,
      hint: hints.join(', '),
      values: stages.map((_, stage) => formatAt(report, stage, task, read)),
    };
  });
}
