/** Which device a stage runs on, and what follows when it fails there. */
import type { Checkpoint } from '../models/checkpoint';
import { isCrash, isNotANumber, isOutOfMemory } from '../engine/faults';
import { InputError, isInputError, messageOf } from '../common/errors';
import { DEVICE_NAMES, type DeviceKind } from '../requests/engine';
import { capitalised } from '../common/words';
import { describeShortfalls } from './device-fit';
import type { Plan } from './plan';

/** onnxruntime's messages open with a source location, and end with the cause. */
function brief(error: unknown): string {
  const line = messageOf(error).split('\n')[0]!;
  return line.length > 200 ? `…${line.slice(-200)}` : line;
}

function describeFailure(device: DeviceKind, error: unknown): string {
  return `${DEVICE_NAMES[device]} ${isOutOfMemory(error) ? 'ran out of memory' : 'failed'} (${brief(error)})`;
}

/** A file that cannot be read is no fault of the device. */
export function blamingFiles(checkpoint: Checkpoint): Checkpoint {
  const read: Checkpoint['read'] = (file, start, end) =>
    checkpoint.read(file, start, end).catch((error: unknown) => {
      if (isInputError(error) || isOutOfMemory(error)) throw error;
      const { label } = checkpoint.files[file]!.file;
      throw new InputError(`${label} cannot be read (${brief(error)}). Finished work is kept: run it again to go on.`);
    });
  return { ...checkpoint, read };
}

export class Devices {
  /** With the stage that each failed on. */
  private readonly failed = new Map<DeviceKind, number>();
  /** The stages that were started again after a crash. */
  private readonly restarted = new Set<number>();
  private readonly used = new Set<DeviceKind>();

  /** The best of `all` comes first. */
  constructor(
    private readonly plan: Plan,
    private readonly all: readonly DeviceKind[],
    private readonly notify: (notice: string) => void,
  ) {}

  get usedOnlyBest(): boolean {
    return [...this.used].every((device) => device === this.all[0]);
  }

  choose(stage: number): DeviceKind {
    // One that failed on another stage is still tried where no other can hold this one.
    const device = this.left(stage)[0] ?? this.holding(stage)[0]!;
    const shortfall = this.plan.stages[stage]!.shortfalls?.[this.all[0]!];
    if (shortfall) this.notify(`Stage "${this.nameOf(stage)}" went to ${DEVICE_NAMES[device]}: ${shortfall}.`);
    this.used.add(device);
    return device;
  }

  /** Returns if the stage is worth another try, and else throws what the user can do. */
  recover(stage: number, device: DeviceKind, error: unknown): void {
    const failure = describeFailure(device, error);
    if (isCrash(error) && !this.restarted.has(stage)) {
      this.restarted.add(stage);
      return this.notify(`${capitalised(failure)}, and was started again.`);
    }
    this.failed.set(device, stage);
    const [next] = this.left(stage);
    if (next) return this.notify(`${capitalised(failure)}, so the run went on with ${DEVICE_NAMES[next]}.`);
    if (!isNotANumber(error)) throw new Error(`Stage "${this.nameOf(stage)}": ${this.explain(stage, failure, error)}`);
    // The devices passed their known answers, so the weights are the cause, and later stages may use them again.
    for (const [kind, failedOn] of this.failed) if (failedOn === stage) this.failed.delete(kind);
    throw new InputError(`${brief(error)}, so its training has most likely diverged. Use an earlier checkpoint.`, {
      isDamaged: true,
    });
  }

  private explain(stage: number, failure: string, error: unknown): string {
    const others = describeShortfalls(this.plan.stages[stage]!.shortfalls ?? {});
    const cause = `${failure}${others && `, and ${others}`}. Finished work is kept.`;
    if (!isOutOfMemory(error)) return `${cause} Run it again to go on.`;
    const lower = this.plan.study.precision === 'q4' ? '' : 'a lower precision, ';
    return `${cause} Close other programs and run it again, or choose ${lower}fewer shots or a smaller window.`;
  }

  private holding(stage: number): DeviceKind[] {
    return this.all.filter((device) => !this.plan.stages[stage]!.shortfalls?.[device]);
  }

  private left(stage: number): DeviceKind[] {
    return this.holding(stage).filter((device) => !this.failed.has(device));
  }

  private nameOf(stage: number): string {
    return this.plan.study.stages[stage]!.name;
  }
}
