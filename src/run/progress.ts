/** What a run is doing, and the sentences that tell the user. */
import { describeDevice, type Device } from '../requests/engine';
import type { Study } from '../study/study';
import { count, duration, size } from '../common/words';
import { roughDuration } from './timing/durations';

export type Activity =
  | { kind: 'download' | 'images'; stage: number; bytes: number; total: number }
  | { kind: 'load' | 'distance'; stage: number; share: number }
  | { kind: 'score'; stage: number; tasks: number[]; device: Device };

export interface Progress {
  activity: Activity;
  /** The share of the model work that is done, from 0 to 1. During a download or the distances, it is their share. */
  share: number;
  secondsLeft: number | null;
}

/** What follows the name of the first of these tasks. */
export const andOthers = ({ length }: readonly number[]): string =>
  length > 1 ? ` and ${count(length - 1, 'other task')}` : '';

export function describeActivity(activity: Activity, { stages, tasks }: Study): string {
  const stage = stages[activity.stage]!.name;
  switch (activity.kind) {
    case 'download':
      return `Downloading ${stage}: ${size(activity.bytes)} of ${size(activity.total)}`;
    case 'images':
      return `Downloading images: ${size(activity.bytes)} of ${size(activity.total)}`;
    case 'load':
      return `Loading ${stage}: ${Math.floor(activity.share * 100)}%`;
    case 'distance':
      return `Measuring how far the weights of ${stage} moved: ${Math.floor(activity.share * 100)}%`;
    case 'score':
      return `Scoring ${stage} on ${tasks[activity.tasks[0]!]!.name}${andOthers(activity.tasks)}, with ${describeDevice(activity.device)}`;
  }
}

export function describeForecast(seconds: number, hasDownloads: boolean): string {
  return `The run will take ${roughDuration(seconds)}${hasDownloads ? ', plus the downloads' : ''}.`;
}

export function describeTimeLeft({ secondsLeft, activity }: Progress): string {
  if (activity.kind === 'distance') return 'all scores are in';
  if (secondsLeft === null) return 'measuring speed';
  return `about ${duration(secondsLeft)} left${activity.kind === 'download' ? ' to download' : ''}`;
}
