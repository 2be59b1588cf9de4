/** What is on show is part of the address, so that reloading, going back and handing out a link work. */
import { isLesson, LESSON_NAMES, type LessonName } from '../lessons/names';

export const STUDY_ADDRESS = '#study';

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

/** A link that holds a study or a matrix. It leaves the address, so that a reload does not undo later edits. */
export function takeSharedFragment(): string | undefined {
  const { hash, pathname, search } = location;
  if (!/^#(study|matrix)\//.test(hash)) return undefined;
  history.replaceState(null, '', pathname + search);
  return hash;
}

export function addressOf(id: string): string {
  return `#result/${id}`;
}

export function setResultInAddress(id: string | undefined): void {
  if (id === resultInAddress() && !lessonInAddress()) return;
  history.pushState(null, '', id === undefined ? STUDY_ADDRESS : addressOf(id));
  scrollTo(0, 0);
}

export function deviceInAddress(): string | null {
  return new URLSearchParams(location.search).get('device');
}
