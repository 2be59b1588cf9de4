/** What is on show is part of the address, so that reloading, going back and handing out a link work. */
import { isLesson, LESSON_NAMES, type LessonName } from '../lessons/names';

export const STUDY_ADDRESS = '#study';
export const STORAGE_ADDRESS = '#storage';

export interface LessonPlace {
  lesson: LessonName;
  /** Without one, the recording's report. */
  step?: string;
}

export function lessonAddress({ lesson, step }: LessonPlace): string {
  return `#lesson/${lesson}${step ? `/${step}` : ''}`;
}

export function lessonInAddress(): LessonPlace | undefined {
  const [, lesson, step] = /^#lesson\/(\w+)(?:\/(\w+))?/.exec(location.hash.toLowerCase()) ?? [];
  return isLesson(lesson) ? { lesson, step } : undefined;
}

/** Unless the address asks for something else. */
export function openOnLesson(): void {
  if (location.hash === '') history.replaceState(null, '', lessonAddress({ lesson: LESSON_NAMES[0] }));
}

export function resultInAddress(): string | undefined {
  return /^#result\/(\w+)$/.exec(location.hash)?.[1];
}

export function isStorageInAddress(): boolean {
  return location.hash === STORAGE_ADDRESS;
}

/** The fragment of a link that holds a study or a matrix. */
export function linkInAddress(): string | undefined {
  return /^#(study|matrix)\//.test(location.hash) ? location.hash : undefined;
}

/** Once a link is answered, a reload must not offer it again. */
export function leaveLink(): void {
  history.replaceState(null, '', STUDY_ADDRESS);
}

export function linkTo(fragment: string): string {
  return location.origin + location.pathname + fragment;
}

export function addressOf(id: string): string {
  return `#result/${id}`;
}

export function setResultInAddress(id: string | undefined): void {
  const address = id === undefined ? STUDY_ADDRESS : addressOf(id);
  if (address === (location.hash || STUDY_ADDRESS)) return;
  history.pushState(null, '', address);
  scrollTo(0, 0);
}

export function deviceInAddress(): string | null {
  return new URLSearchParams(location.search).get('device');
}
