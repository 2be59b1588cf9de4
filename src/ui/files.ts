/** Reads the files that the user gives the page, and saves those that the page gives the user. */
import { fromEvent, type FileWithPath } from 'file-selector';
import type { DroppedFile } from '../data/drop';
import { dataReferences, type Study } from '../study/study';

/** Returns the files of a drop or of a file input, with their paths inside folders. */
export async function filesOf(event: Event): Promise<DroppedFile[]> {
  const files = (await fromEvent(event)) as FileWithPath[];
  return files.map((file) => ({ path: file.relativePath ?? file.name, file }));
}

async function fetchExample(path: string): Promise<DroppedFile> {
  const response = await fetch(`example/${path}`);
  if (!response.ok) throw new Error(`The example's ${path} is missing on this site (${response.status}).`);
  return { path, file: await response.blob() };
}

export async function exampleFiles(): Promise<DroppedFile[]> {
  const study = await fetchExample('study.json');
  const references = dataReferences(JSON.parse(await study.file.text()) as Study);
  return [study, ...(await Promise.all(references.map(fetchExample)))];
}

export function saveFile(content: Blob, title: string, ending: string): void {
  const words = title.toLowerCase().match(/[\p{L}\d]+/gu) ?? ['ebbline'];
  const link = document.createElement('a');
  link.href = URL.createObjectURL(content);
  link.download = `${words.join('-').slice(0, 60)}.${ending}`;
  link.click();
  URL.revokeObjectURL(link.href);
}
