/** Takes the measurements that a forecast and the choice of a device rest on. The page does this in a worker of its own. */
import { measure, type Measurement } from '../../engine/cost/speed';
import { checkAllFor } from '../../engine/known-answer';
import type { Runtime } from '../../engine/runtime/runtime';
import { messageOf } from '../../common/errors';
import { countTokens } from '../../models/tokenizer/token-counts';
import type { Device, DeviceKind, Precision } from '../../requests/engine';
import type { Speed } from '../../requests/speed';

/** A user waits for the first forecast. */
const QUICK_SECONDS = 2.5;
/** These are for each device, and three must end within a minute. */
const TEST_SECONDS = { timing: 8, checks: 5 };

export type Finding =
  | { outcome: 'absent' | 'failed'; device?: Device; reason: string }
  | ({ outcome: 'passed'; device: Device; checked: string[]; unchecked: string[] } & Measurement);

export interface Profiler {
  /** Rejects if the device does not start. */
  device(kind: DeviceKind): Promise<Device>;
  measureSpeed(kind: DeviceKind, precision: Precision): Promise<Speed>;
  /** Measures for longer, and checks every known answer that there is time for. */
  test(kind: DeviceKind, precision: Precision): Promise<Finding>;
  countTokens: typeof countTokens;
}

export function newProfiler(start: (kind: DeviceKind) => Promise<Runtime>, testSeconds = TEST_SECONDS): Profiler {
  const runtimes: Partial<Record<DeviceKind, Runtime>> = {};
  const runtimeOf = async (kind: DeviceKind): Promise<Runtime> => (runtimes[kind] ??= await start(kind));
  const guarded = <T>({ guard }: Runtime, work: Promise<T>): Promise<T> => guard?.(work) ?? work;

  async function test(runtime: Runtime, precision: Precision): Promise<Finding> {
    const measurement = await measure(runtime, precision, testSeconds.timing);
    const checks = await checkAllFor(testSeconds.checks, runtime, precision);
    return { outcome: 'passed', device: runtime.device, ...checks, ...measurement };
  }

  return {
    device: async (kind) => (await runtimeOf(kind)).device,
    async measureSpeed(kind, precision) {
      const runtime = await runtimeOf(kind);
      return (await guarded(runtime, measure(runtime, precision, QUICK_SECONDS))).speed;
    },
    test: (kind, precision) =>
      runtimeOf(kind).then(
        (runtime) =>
          guarded(runtime, test({ ...runtime, passedChecks: new Set() }, precision)).catch(
            (error: unknown): Finding => ({ outcome: 'failed', device: runtime.device, reason: messageOf(error) }),
          ),
        (error: unknown): Finding => ({ outcome: 'absent', reason: messageOf(error) }),
      ),
    countTokens,
  };
}
