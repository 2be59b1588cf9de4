import type { Sources } from '../data/files';
import type { Capacity } from '../engine/runtime/capacity';
import type { Checkpoint } from '../models/checkpoint';
import type { DeviceKind, Engine, Precision } from '../requests/engine';
import type { ResponseStore } from '../store/responses';

export interface EngineOrder {
  device: DeviceKind;
  checkpoint: Checkpoint;
  precision: Precision;
  /** The known-answer checks that this run has passed. Opening an engine adds to them. */
  passedChecks: Set<string>;
  onShare(share: number): void;
  signal: AbortSignal;
}

/** What only a browser or only Node has. The page and the command line each pass in their own. */
export interface Platform {
  sources: Sources;
  responses: ResponseStore;
  /** The best first. One that fails is replaced by the next. */
  devices: readonly DeviceKind[];
  /** Rejects where the device is not there. */
  capacityOf(device: DeviceKind): Promise<Capacity>;
  openEngine(order: EngineOrder): Promise<Engine>;
}
