export const LESSON_NAMES = ['pictures', 'languages'] as const;

export type LessonName = (typeof LESSON_NAMES)[number];

export const LESSON_TITLES: Record<LessonName, string> = {
  pictures: 'Watch a model forget',
  languages: 'What a new language costs',
};

export const isLesson = (name: string | undefined): name is LessonName => LESSON_NAMES.some((own) => own === name);
