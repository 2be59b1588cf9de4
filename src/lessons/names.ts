/** The first is the one that the page opens on. */
export const LESSON_NAMES = ['pictures', 'languages'] as const;

export type LessonName = (typeof LESSON_NAMES)[number];

export const isLesson = (name: string | undefined): name is LessonName => LESSON_NAMES.some((own) => own === name);
