/** How an image is asked about. The prompts are lmms-eval's. */
import type { Target } from '../../scoring/scores';
import type { Task } from '../../study/study';
import type { Example } from '../benchmark';
import { askingOf } from '../generated';
import type { Row } from '../row';

export const SHORT_ANSWER = '\nAnswer the question using a single word or phrase.';

export interface ImageQuestion {
  id: string | undefined;
  image: string | undefined;
  /** Absent for a caption, and in annotations that leave it to another file. */
  question?: string;
  prompt: string | undefined;
  maxTokens: number;
  target: Target;
}

/** LLaVA's data marks the image's place in the question. Here the chat template does, and two marks mean two images. */
export function withoutImageMark(question: string): string {
  return question.replace(/^\s*<image>\s*|\s*<image>\s*$/g, '').replace(/\s*<image>\s*/g, ' ');
}

export function questionOf(row: Row): string | undefined {
  return row.has('question') ? withoutImageMark(row.text('question')) : undefined;
}

/** Python's `capitalize`, which also lowers every other letter. */
export function sentenceCase(text: string): string {
  const [first = ''] = text;
  return first.toUpperCase() + text.slice(first.length).toLowerCase();
}

function lackOf({ image, prompt }: ImageQuestion): string | undefined {
  if (!prompt) return 'it has no question. If those are in a file of their own, name it as the task\'s "questions".';
  return image === undefined ? 'it names no image. Add an "image" column.' : undefined;
}

/** The request gets its image later, once the sample is drawn. */
export function imageExample(asked: ImageQuestion, task: Task, isChat: boolean): Example {
  const { id, image, question, maxTokens, target } = asked;
  const { prompt, stops } = askingOf(asked.prompt ?? '', task, isChat);
  return {
    id,
    image,
    question: question?.trim(),
    unaskable: lackOf(asked),
    requests: [{ kind: 'generation', context: prompt, stops, maxTokens: task.maxTokens ?? maxTokens }],
    target,
    solved: { prompt, gap: ' ', answer: '' },
  };
}
