import { describeActivity, describeTimeLeft, type Progress } from '../run/progress';
import type { Study } from '../study/study';
import { printable } from './table';

const BAR_WIDTH = 20;
/** A log file gets a line for each new activity, and one now and then while the activity lasts. */
const REDRAW_MS = { terminal: 100, log: 30_000 };

export class ProgressBar {
  /** The study as it was planned. It is set before the first progress. */
  study!: Study;
  private lastActivity = '';
  private lastDrawn = 0;

  constructor(private readonly stream: NodeJS.WriteStream) {}

  show(progress: Progress): void {
    const { activity, share } = progress;
    const current = [activity.kind, activity.stage, 'tasks' in activity && activity.tasks].join();
    this.draw(current, share, `${describeTimeLeft(progress)}  ${describeActivity(activity, this.study)}`);
  }

  /** `current` stays the same while one activity lasts. */
  draw(current: string, share: number, text: string): void {
    const pause = this.stream.isTTY ? REDRAW_MS.terminal : REDRAW_MS.log;
    if (current === this.lastActivity && performance.now() - this.lastDrawn < pause) return;
    [this.lastActivity, this.lastDrawn] = [current, performance.now()];

    const bar = '█'.repeat(Math.round(share * BAR_WIDTH)).padEnd(BAR_WIDTH, '░');
    const line = printable(`${bar} ${`${Math.floor(share * 100)}%`.padStart(4)}  ${text}`);
    this.clear();
    this.stream.write(this.stream.isTTY ? line.slice(0, (this.stream.columns || 80) - 1) : `${line}\n`);
  }

  /** Shows a line until the next one replaces it. Only a terminal can do that, so a log gets nothing. */
  flash(line: string): void {
    if (this.stream.isTTY) this.stream.write(line);
  }

  /** Writes a line that stays, above the bar. */
  say(line: string): void {
    this.clear();
    this.stream.write(`${printable(line)}\n`);
  }

  clear(): void {
    if (this.stream.isTTY) this.stream.write('\r\x1b[K');
  }
}
