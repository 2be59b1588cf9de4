import type { Sources } from '../data/files';
import type { Capacity } from '../engine/runtime/capacity';
import type { Checkpoint } from '../models/checkpoint';
import type { DeviceKind, Engine, Precision } from '../requests/engine';
import type { Trainer } from '../requests/trainer';
import type { Access } from '../servers/client';
import type { ResponseStore } from '../store/responses';
import type { FolderCache } from './stages/folders';

export interface EngineOrder {
  device: DeviceKind;
  checkpoint: Checkpoint;
  precision: Precision;
  /** The known-answer checks that this run has passed. Opening an engine adds to them. */
  passedChecks: Set<string>;
  onShare(share: number): void;
  signal: AbortSignal;
}

export interface TrainerOrder extends Omit<EngineOrder, 'onShare'> {
  /** A new adapter is trained on top of the checkpoint, even if that has one. */
  isOnTop: boolean;
}

/** All that the library shows of a platform, so that the rest is free to change. */
export interface PublicPlatform {
  /** The best comes first. If one fails, the run goes on with the next. */
  readonly devices: readonly DeviceKind[];
}

/** Everything that differs between a browser and Node. */
export interface Platform extends PublicPlatform {
  sources: Sources;
  /** A caller that plans again and again passes this, so that each model's folder is opened only once. */
  folders?: FolderCache;
  responses: ResponseStore;
  /** Rejects if the device is not there. */
  capacityOf(device: DeviceKind): Promise<Capacity>;
  /** Throws an InputError unless the user has allowed prompts to go to that server. */
  accessTo(endpoint: string): Access;
  openEngine(order: EngineOrder): Promise<Engine>;
  openTrainer(order: TrainerOrder): Promise<Trainer>;
}
