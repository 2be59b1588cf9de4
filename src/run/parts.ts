import type { ResponseStore } from '../store/responses';
import type { Keeper } from './response-writer';
import type { Ledger } from './ledger';
import type { Plan } from './plan';
import type { Activity, Progress } from './progress';
import type { Estimator } from './timing/estimator';

/** What a run lends to those that do its work. */
export interface RunParts {
  plan: Plan;
  ledger: Ledger;
  keeper: Keeper;
  estimator: Estimator;
  store: ResponseStore;
  signal: AbortSignal;
  onProgress(progress: Progress): void;
  /** Progress in the model work, with the estimator's share and time. */
  report(activity: Activity): void;
  notify(notice: string): void;
}
