/** Which of the browser's devices a run tries first: the one that the address names, or else the faster. */
import { count } from '../common/words';
import { hasHardwareAdapter, requireAdapter } from '../engine/runtime/webgpu';
import type { DeviceKind } from '../requests/engine';
import type { Forecaster } from '../run/timing/forecaster';
import type { Profiler } from '../run/timing/profiler';
import { ranked, RANKED_AT, rankingKey, type Speeds } from '../run/timing/ranking';
import type { ResponseStore } from '../store/responses';

const GPU_FIRST: readonly DeviceKind[] = ['webgpu', 'wasm'];

async function hardwareAdapterName(): Promise<string | undefined> {
  if (!(await hasHardwareAdapter())) return undefined;
  const { vendor, architecture, device, description } = (await requireAdapter()).info;
  return [vendor, architecture, device, description].join();
}

export class PageDevices {
  order: readonly DeviceKind[] = ['wasm'];
  /** It is set where there is a choice to make, and names the stored ranking. */
  private key?: string;
  private isRanked = false;

  constructor(
    /** From `?device=`. */
    private readonly asked: string | null,
    private readonly store: ResponseStore,
    private readonly onBest: (best: DeviceKind) => void,
  ) {}

  /** It starts no runtime, so a visit downloads none. */
  async open(): Promise<void> {
    const adapter = GPU_FIRST.some((kind) => kind === this.asked) ? undefined : await hardwareAdapterName();
    this.key = adapter && (await rankingKey(adapter, navigator.hardwareConcurrency));
    const stored = this.key ? await this.store.getRanking(this.key).catch(() => undefined) : undefined;
    this.isRanked = stored !== undefined;
    this.order = stored ?? (adapter || this.asked === 'webgpu' ? GPU_FIRST : ['wasm']);
    this.onBest(this.order[0]!);
  }

  /** Measures both devices, unless they are ranked already. One that fails comes last, and is tried again on the next visit. */
  async rank(forecaster: Forecaster): Promise<void> {
    if (!this.key || this.isRanked) return;
    const speeds: Speeds = {};
    for (const kind of GPU_FIRST) {
      const measuring = forecaster.device([kind]).then((device) => forecaster.speedOf(device, RANKED_AT));
      await measuring.then(({ speed }) => (speeds[kind] = speed)).catch(() => undefined);
    }
    // If WASM failed, the measuring itself was disturbed.
    if (speeds.wasm) await this.follow(speeds, speeds.webgpu !== undefined);
  }

  /** Returns the report. A software adapter is tested too, though no run takes it unasked. */
  async test(profiler: Profiler, onTesting: (kind: DeviceKind) => void): Promise<string> {
    const { describeReport, testBackends } = await import('../run/timing/device-test');
    const kinds = this.asked === 'wasm' ? this.order : GPU_FIRST.toReversed();
    const { backends, speeds } = await testBackends(kinds, profiler, this.store, onTesting);
    // A GPU may be absent only because the page is offline.
    const isLasting = backends.every(({ outcome }) => outcome !== 'absent');
    if (this.key) await this.follow(speeds, isLasting);
    const machine = `${navigator.userAgent}, ${count(navigator.hardwareConcurrency, 'core')}`;
    return describeReport({ machine, backends, chosen: this.order.find((kind) => speeds[kind]) ?? 'wasm' });
  }

  private async follow(speeds: Speeds, isLasting: boolean): Promise<void> {
    [this.order, this.isRanked] = [ranked(GPU_FIRST, speeds), true];
    this.onBest(this.order[0]!);
    if (isLasting) await this.store.putRanking(this.key!, this.order).catch(() => undefined);
  }
}
