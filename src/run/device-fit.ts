/** Which devices can hold a stage, known before any weights are fetched; and what to do where none can. */
import type { Capacity } from '../engine/runtime/capacity';
import { footprintOf, type Footprint } from '../engine/cost/footprint';
import { InputError, messageOf } from '../common/errors';
import { DEVICE_NAMES, type DeviceKind, type Precision } from '../requests/engine';
import { PRECISIONS, type Study } from '../study/study';
import { size } from '../common/words';
import type { OpenStages } from './stages/folders';
import { openIntactStages } from './inspect';
import type { Platform } from './platform';
import type { OpenStage } from './stages/stages';

/** Why a device cannot hold a stage, for those that cannot. */
export type Shortfalls = Partial<Record<DeviceKind, string>>;

export const describeShortfalls = (shortfalls: Shortfalls): string => Object.values(shortfalls).join('; ');

function shortfallOf(device: DeviceKind, needed: Footprint, held: Capacity): string | undefined {
  const needs = `on ${DEVICE_NAMES[device]} it needs`;
  if (needed.bytes > held.bytes) return `${needs} ${size(needed.bytes)} of memory, and can have ${size(held.bytes)}`;
  if (needed.bufferBytes <= (held.bufferBytes ?? Infinity)) return undefined;
  return `${needs} ${size(needed.bufferBytes)} in one buffer, and this GPU allows ${size(held.bufferBytes!)}`;
}

export class DeviceFit {
  /** A device that is not there neither holds a stage nor refuses one. The run reports it. */
  private readonly capacities = new Map<DeviceKind, Capacity>();
  private readonly absences: string[] = [];

  private constructor(
    private readonly study: Study,
    private readonly hasImages: boolean,
    private readonly open: (precision: Precision) => Promise<readonly (OpenStage | undefined)[]>,
  ) {}

  static async of(
    study: Study,
    hasImages: boolean,
    platform: Pick<Platform, 'sources' | 'devices' | 'capacityOf'>,
    known: OpenStages,
  ): Promise<DeviceFit> {
    // At another precision, an export is another file.
    const fit = new DeviceFit(
      study,
      hasImages,
      async (precision) => (await openIntactStages({ ...study, precision }, platform.sources, known)).stages,
    );
    for (const device of platform.devices) {
      await platform.capacityOf(device).then(
        (capacity) => fit.capacities.set(device, capacity),
        (error: unknown) => fit.absences.push(`${DEVICE_NAMES[device]} is not at hand (${messageOf(error)})`),
      );
    }
    return fit;
  }

  shortfalls(stage: OpenStage, precision = this.study.precision): Shortfalls {
    const all = Array.from(this.capacities, ([device, capacity]) => {
      return [device, shortfallOf(device, this.footprint(stage, device, precision), capacity)] as const;
    });
    return Object.fromEntries(all.filter(([, shortfall]) => shortfall));
  }

  isTooLarge(stage: OpenStage, precision = this.study.precision): boolean {
    return this.capacities.size > 0 && Object.keys(this.shortfalls(stage, precision)).length === this.capacities.size;
  }

  /** The precision that it names fits every stage, since a study has only one. */
  async refusal(name: string, stage: OpenStage): Promise<InputError> {
    const fitting: Precision[] = [];
    for (const precision of PRECISIONS.filter((other) => other !== this.study.precision)) {
      const stages = await this.open(precision).catch(() => undefined);
      if (stages?.every((other) => !other || !this.isTooLarge(other, precision))) fitting.push(precision);
    }
    const elsewhere = size(this.footprint(stage, 'native', this.study.precision).bytes);
    const mend = fitting[0]
      ? `Set the precision to ${fitting[0]}, which fits.`
      : `No precision fits this study. Use "ebbline run" on a machine with more than ${elsewhere} of memory, or evaluate ` +
        'the model with lm-evaluation-harness and give Ebbline its logs.';
    return new InputError(`Stage "${name}" is too large ${this.describe(stage, this.study.precision)}. ${mend}`);
  }

  /** The control runs last, so its own plan would refuse it only after all the other work. */
  checkControl(name: string, stage: OpenStage, precision: Precision): void {
    if (!this.isTooLarge(stage, precision)) return;
    throw new InputError(
      `Stage "${name}" is too large for the rounding control ${this.describe(stage, precision)}. Turn the control off.`,
    );
  }

  private describe(stage: OpenStage, precision: Precision): string {
    return `at ${precision}: ${[describeShortfalls(this.shortfalls(stage, precision)), ...this.absences].join('; ')}`;
  }

  private footprint({ checkpoint }: OpenStage, device: DeviceKind, precision: Precision): Footprint {
    return footprintOf(checkpoint.blueprint, { device, precision, hasImages: this.hasImages });
  }
}
