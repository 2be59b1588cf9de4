/** What the benchmarks of images share. Their prompts and their sources on the Hub are those of lmms-eval. */
import * as v from 'valibot';
import { fieldOf } from '../../common/spelling';
import type { Task } from '../../study/study';
import type { Benchmark, Example, HubSource } from '../benchmark';
import { questionPrompt, writtenAnswer, type Recipe } from '../prompts';
import type { Row } from '../row';

export const SHORT_ANSWER = '\nAnswer the question using a single word or phrase.';

const List = v.custom<unknown[]>(Array.isArray);
const FILE_COLUMNS = ['image', 'image_path', 'image_file', 'file_name', 'filename', 'image_name'];
const NO_QUESTION = 'it has no question. If those are in a file of their own, name it as the task\'s "questions".';
const NO_IMAGE = 'it names no image. Add an "image" column.';

export interface ImageRecipe extends Omit<Recipe, 'sources'> {
  ask(row: Row, task: Task): Pick<Example, 'id' | 'image' | 'target'>;
  /** One instruction for every image, or a prompt that is made of the row's question. */
  prompt: string | ((question: string) => string);
  maxTokens: number;
  /** The files that an image may have, where a row gives only its id. By default, it is one JPEG file. */
  filesOfId?(id: string): string[];
}

/** The request gets its image later, once the sample is drawn. */
export function imageBenchmark({ ask, prompt, maxTokens, filesOfId, ...recipe }: ImageRecipe): Benchmark {
  const [usual] = Object.values(recipe.splits ?? {});
  return writtenAnswer({
    splits: {},
    ...recipe,
    sources: usual ? { en: usual } : {},
    hasImages: true,
    imageFiles: (image) => (/[./\\]/.test(image) ? [image] : (filesOfId?.(image) ?? [`${image}.jpg`])),
    ask(row, task, isChat) {
      const { id, target, image = imageOf(row) } = ask(row, task);
      const isFixed = typeof prompt === 'string';
      const question = !isFixed && row.has('question') ? withoutImageMark(row.text('question')) : undefined;
      const text = isFixed ? prompt : question ? prompt(question) : '';
      const unaskable = text === '' ? NO_QUESTION : image === undefined ? NO_IMAGE : undefined;
      // A chat model ends its own turn, but a base model goes on to the next question.
      const form = isChat
        ? { prompt: text, stops: [] }
        : { prompt: questionPrompt(text, task.language), stops: ['\n'] };
      return { ...form, maxTokens, target, id, image, question: question?.trim(), unaskable };
    },
  });
}

/** LLaVA's data marks the image's place in the question. The chat template adds a mark, and two would mean two images. */
export function withoutImageMark(question: string): string {
  return question.replace(/^\s*<image>\s*|\s*<image>\s*$/g, '').replace(/\s*<image>\s*/g, ' ');
}

export function imageOf(row: Row): string | undefined {
  const name = row.firstOf(...FILE_COLUMNS, 'image_id', 'imageId');
  return name ?? (row.storedImage === undefined ? undefined : `row ${row.storedImage + 1}`);
}

/** Reads one text, a list of texts, or a list of records with a text in `field`. A schema for this would be too slow. */
export function textsIn(row: Row, column: string, field?: string): string[] {
  if (!row.isList(column)) return [row.text(column)];
  const example = 'a list of texts, such as ["red", "dark red"]';
  const entries = row.nested(column, List, example);
  if (entries.length === 0) row.fail(`"${column}" is an empty list. Fill it in, or remove the row.`);
  return entries.map((entry) => {
    const text = field && entry instanceof Object ? fieldOf(entry, field) : entry;
    const isText = text !== undefined && typeof text !== 'object';
    return isText ? String(text) : row.fail(`"${column}" cannot be read. Write it as ${example}.`);
  });
}

/** Annotations give COCO's images by number, and its archives name the files after their split. */
export function cocoFiles(id: string): string[] {
  if (!/^\d+$/.test(id)) return [`${id}.jpg`];
  const padded = `${id.padStart(12, '0')}.jpg`;
  return [...new Set([`COCO_val2014_${padded}`, `COCO_train2014_${padded}`, padded, `${id}.jpg`])];
}

/** lmms-eval's data sets moved to another owner in July 2026. */
export function lmmsSource(name: string, split: string, details?: Partial<HubSource>): HubSource {
  const [repository, formerly] = [`lmms-lab-encoder/${name}`, `lmms-lab/${name}`];
  return { repository, formerly, split, description: 'the validation split', ...details };
}

/** The whole split, and the lite set of that name. A lite set has 500 rows, where a split's images take gigabytes. */
export function lmmsSplits(lite: string, name: string, split: string, details?: Partial<HubSource>): Recipe['splits'] {
  const description = "lmms-eval's lite set, which is not the standard split";
  return {
    lite: lmmsSource('LMMs-Eval-Lite', 'lite', { ...details, config: lite, description }),
    full: lmmsSource(name, split, details),
  };
}
