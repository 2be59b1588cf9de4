/** Chooses the device for each stage: one that has the memory for it, and the next one if that fails. */
import { InputError, messageOf } from '../common/errors';
import { capitalised, size } from '../common/words';
import { footprintOf, type Footprint } from '../engine/cost/footprint';
import { isCrash, isNotANumber, isOutOfMemory } from '../engine/faults';
import type { Capacity } from '../engine/runtime/capacity';
import { DEVICE_NAMES, type DeviceKind, type Precision } from '../requests/engine';
import { PRECISIONS, type Study } from '../study/study';
import type { Platform } from './platform';
import { hasModel, type ModelStage, type OpenStage } from './stages/source';

/** The reason for each device that cannot hold a stage. */
type Shortfalls = Map<DeviceKind, string>;

function shortfallOf(device: DeviceKind, needed: Footprint, held: Capacity): string | undefined {
  const needs = `on ${DEVICE_NAMES[device]} it needs`;
  if (needed.bytes > held.bytes) return `${needs} ${size(needed.bytes)} of memory, and can have ${size(held.bytes)}`;
  if (needed.bufferBytes <= (held.bufferBytes ?? Infinity)) return undefined;
  return `${needs} ${size(needed.bufferBytes)} in one buffer, and this GPU allows ${size(held.bufferBytes!)}`;
}

/** onnxruntime's messages open with a source location, and end with the cause. */
export function briefMessage(error: unknown): string {
  const line = messageOf(error).split('\n')[0]!;
  return line.length > 200 ? `…${line.slice(-200)}` : line;
}

export class Devices {
  /** Whether any stage ran on another device than the platform's best. */
  hasFallenBack = false;
  /** The known-answer checks that need not be made again. One would also take the place of the base that is loaded. */
  readonly passedChecks = new Set<string>();
  /** A missing device has no capacity here, so it refuses no stage. The run reports it when it tries the device. */
  private readonly capacities = new Map<DeviceKind, Capacity>();
  private readonly absences: string[] = [];
  /** The name of the stage that each device failed on. */
  private readonly failed = new Map<DeviceKind, string>();
  /** The stages that were started again after a crash. */
  private readonly restarted = new Set<string>();

  constructor(
    private readonly study: Study,
    private readonly hasImages: boolean,
    private readonly all: readonly DeviceKind[],
  ) {}

  async probe(capacityOf: Platform['capacityOf']): Promise<void> {
    for (const device of this.all) {
      await capacityOf(device).then(
        (capacity) => this.capacities.set(device, capacity),
        (error: unknown) => this.absences.push(`${DEVICE_NAMES[device]} is not at hand (${messageOf(error)})`),
      );
    }
  }

  isTooLarge(stage: ModelStage, precision = this.study.precision): boolean {
    return this.capacities.size > 0 && this.shortfalls(stage, precision).size === this.capacities.size;
  }

  whyTooLarge(stage: ModelStage, precision = this.study.precision): string {
    return `at ${precision}: ${[...this.shortfalls(stage, precision).values(), ...this.absences].join('; ')}`;
  }

  /** Suggests a precision at which every stage fits. The stages are opened again, since an export has a file for each. */
  async refusal(name: string, stage: ModelStage, open: (study: Study) => Promise<OpenStage[]>): Promise<InputError> {
    const cause = `Stage "${name}" is too large ${this.whyTooLarge(stage)}.`;
    for (const precision of PRECISIONS.filter((other) => other !== this.study.precision)) {
      const stages = await open({ ...this.study, precision }).catch(() => undefined);
      const fits = stages?.filter(hasModel).every((other) => !this.isTooLarge(other, precision));
      if (fits) return new InputError(`${cause} Set the precision to ${precision}, which fits.`);
    }
    const needed = size(this.footprint(stage, 'native', this.study.precision).bytes);
    return new InputError(
      `${cause} No precision fits this study. Use "ebbline run" on a machine with more than ${needed} of memory, or ` +
        'evaluate the model with lm-evaluation-harness and give Ebbline its logs.',
    );
  }

  choose(name: string, stage: ModelStage): { device: DeviceKind; notice?: string } {
    const [best, shortfalls] = [this.all[0]!, this.shortfalls(stage)];
    // A device that failed on another stage is tried again if no other can hold this one.
    const device = this.nextFor(stage) ?? this.all.find((kind) => !shortfalls.has(kind))!;
    this.hasFallenBack ||= device !== best;
    const reason = shortfalls.get(best);
    return { device, notice: reason && `Stage "${name}" went to ${DEVICE_NAMES[device]}: ${reason}.` };
  }

  /** Returns a notice if the stage is worth another try. Otherwise it throws an error that says what the user can do. */
  recover(name: string, stage: ModelStage, device: DeviceKind, error: unknown): string {
    const failure = `${DEVICE_NAMES[device]} ${isOutOfMemory(error) ? 'ran out of memory' : 'failed'} (${briefMessage(error)})`;
    if (isCrash(error) && !this.restarted.has(name)) {
      this.restarted.add(name);
      return `${capitalised(failure)}, and was started again.`;
    }
    this.failed.set(device, name);
    const next = this.nextFor(stage);
    if (next) return `${capitalised(failure)}, so the run went on with ${DEVICE_NAMES[next]}.`;
    if (isNotANumber(error)) {
      // The devices passed their known-answer checks, so the weights are the cause. Later stages may use them again.
      for (const [kind, failedOn] of this.failed) if (failedOn === name) this.failed.delete(kind);
      const message = `${briefMessage(error)}, so its training has most likely diverged. Use an earlier checkpoint.`;
      throw new InputError(message, { isDamaged: true });
    }
    const others = [...this.shortfalls(stage).values()].join('; ');
    const lower = this.study.precision === 'q4' ? '' : 'a lower precision, ';
    const mend = isOutOfMemory(error)
      ? `Close other programs and run it again, or choose ${lower}fewer shots or a smaller window.`
      : 'Run it again to go on.';
    throw new Error(`Stage "${name}": ${failure}${others && `, and ${others}`}. Finished work is kept. ${mend}`);
  }

  private nextFor(stage: ModelStage): DeviceKind | undefined {
    const shortfalls = this.shortfalls(stage);
    return this.all.find((device) => !shortfalls.has(device) && !this.failed.has(device));
  }

  shortfalls(stage: ModelStage, precision = this.study.precision): Shortfalls {
    const shortfalls: Shortfalls = new Map();
    for (const [device, capacity] of this.capacities) {
      const reason = shortfallOf(device, this.footprint(stage, device, precision), capacity);
      if (reason) shortfalls.set(device, reason);
    }
    return shortfalls;
  }

  private footprint({ checkpoint }: ModelStage, device: DeviceKind, precision: Precision): Footprint {
    return footprintOf(checkpoint.blueprint, { device, precision, hasImages: this.hasImages });
  }
}
