/** The address names what the page shows, so that reloading, going back and sharing a link all work. */
import { isLesson, type LessonName } from '../../lessons/names';
import { places } from './place.svelte';

export const HOME_ADDRESS = '#';
export const STUDY_ADDRESS = '#study';
export const STORAGE_ADDRESS = '#storage';
export const DEVICE_ADDRESS = '#device';
export const PLAYGROUND_ADDRESS = '#playground';

export const resultAddress = (id: string): string => `#result/${id}`;

export const repairAddress = (id: string): string => `#repair/${id}`;

/** Without a step, the address leads to the first. */
export const lessonAddress = (lesson: LessonName, step?: string): string =>
  `#lesson/${lesson}${step ? `/${step}` : ''}`;

export const linkTo = (fragment: string): string => location.origin + location.pathname + fragment;

export const resultInAddress = (): string | undefined => /^#result\/(\w+)$/.exec(location.hash)?.[1];

export const repairInAddress = (): string | undefined => /^#repair\/([\w/]+)$/.exec(location.hash)?.[1];

/** Returns the playground's settings as a query, which may be empty. */
export const playgroundInAddress = (): string | undefined => /^#playground(?:\?|$)(.*)/.exec(location.hash)?.[1];

export function lessonInAddress(): { name: LessonName; step?: string } | undefined {
  const [, name, step] = /^#lesson\/(\w+)(?:\/(.+?))?\/?$/.exec(location.hash.toLowerCase()) ?? [];
  return isLesson(name) ? { name, step } : undefined;
}

/** Returns the fragment of a shared link, which holds a whole study or matrix. */
export const linkInAddress = (): string | undefined => /^#(study|matrix)\/.*/.exec(location.hash)?.[0];

/** Without an id, it sets the address of the study page. */
export function setResultInAddress(id: string | undefined): void {
  const address = id === undefined ? STUDY_ADDRESS : resultAddress(id);
  if (address === location.hash) return;
  history.pushState(null, '', address);
  places.follow();
  scrollTo(0, 0);
}
