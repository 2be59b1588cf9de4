/** What a study's `model` or `data` refers to. */

export interface HubReference {
  repository: string;
  revision: string;
  isDataset?: boolean;
  /** The path of one GGUF file in the repository. */
  file?: string;
}

/** GPT-2's are the only Hub ids without an owner that Ebbline can run. Any other bare name is a folder. */
const HUB_ID = /^(\w[\w.-]*\/\w[\w.-]*|distilgpt2|gpt2(?:-medium|-large|-xl)?)(?:@(\w[\w.+=-]*(?:\/\w[\w.+=-]*)*))?$/;
const HUB_PAGE = /^https:\/\/(?:huggingface\.co|hf\.co)\/([^/]+\/[^/?#]+)(?:\/tree\/([^/?#]+))?\/?$/;

const HUB_FILE = /^(\w[\w.-]*\/\w[\w.-]*)\/([^@]+\.gguf)(@.+)?$/i;
const HUB_FILE_PAGE =
  /^https:\/\/(?:huggingface\.co|hf\.co)\/([^/]+\/[^/]+)\/(?:blob|resolve)\/([^/]+)\/([^?#]+\.gguf)(?:\?.*)?$/i;

export const isGguf = (path: string): boolean => /\.gguf$/i.test(isUrl(path) ? new URL(path).pathname : path);

/** A vision tower and an importance matrix are GGUF files too, and lie beside the model. */
export const isGgufModel = (name: string): boolean => isGguf(name) && !/mmproj|(^|[./])imatrix\.gguf$/i.test(name);

/** Parses a Hub id, or the address of a model's page on the Hub. Either may go on to a GGUF file. */
export function hubReference(reference: string): HubReference | undefined {
  const [, ofFile, file, at = ''] = HUB_FILE.exec(reference.replace(HUB_FILE_PAGE, '$1/$3@$2')) ?? [];
  const whole = ofFile && hubReference(ofFile + at);
  if (whole) return { ...whole, file: file!.replace(/%(20|2b)/gi, decodeURIComponent) };
  const id = reference
    .replace(HUB_PAGE, (_, repository: string, revision = 'main') => `${repository}@${revision}`)
    .replace(/%(2f|2b|3d)/gi, decodeURIComponent);
  const [, repository, revision = 'main'] = HUB_ID.exec(id) ?? [];
  return repository === undefined ? undefined : { repository, revision };
}

const DATASET_PREFIX = 'hf://datasets/';

/** The references of a data set as its authors laid it out, and as the Hub converted it to parquet. */
export function datasetAddresses(repository: string): [original: string, converted: string] {
  return [DATASET_PREFIX + repository, `${DATASET_PREFIX}${repository}@refs/convert/parquet`];
}

export function datasetReference(reference: string): HubReference | undefined {
  const id = reference.startsWith(DATASET_PREFIX) ? hubReference(reference.slice(DATASET_PREFIX.length)) : undefined;
  return id && { ...id, isDataset: true };
}

const LESSON_PREFIX = 'ebbline:';

/** Refers to a file or folder that comes with Ebbline, given its path under `lessons/`. */
export const lessonReference = (path: string): string => LESSON_PREFIX + path;

export function lessonPath(reference: string): string | undefined {
  return reference.startsWith(LESSON_PREFIX) ? pathParts(reference.slice(LESSON_PREFIX.length)).join('/') : undefined;
}

export function isUrl(reference: string): boolean {
  return /^https?:\/\//i.test(reference) && URL.canParse(reference);
}

/** The names along a path, with either kind of slash. */
export function pathParts(path: string): string[] {
  return path.split(/[\\/]/).filter((part) => part !== '' && part !== '.' && part !== '..');
}

/** Escapes a path for use in a URL. */
export const encodePath = (path: string): string => path.split('/').map(encodeURIComponent).join('/');

export function baseName(path: string): string {
  return pathParts(path).at(-1) ?? path;
}

/** All of a file's path or address but its name. */
export function folderOf(reference: string): string {
  return isUrl(reference) ? new URL('.', reference).href : reference.replace(/[^\\/]*$/, '');
}

const ROOT = /^(?:~|[a-z]:)?\/+|^ebbline:/i;

/** Resolves `name` against `folder`, and normalizes the result so that equal paths compare equal. */
export function joinPath(folder: string, name: string): string {
  if (isUrl(name)) return name;
  const path = name.replaceAll('\\', '/');
  if (isUrl(folder)) return new URL(path.replace(/[#?%:]/g, encodeURIComponent), folder.replace(/\/*$/, '/')).href;
  const whole = ROOT.test(path) ? path : `${(folder.replaceAll('\\', '/') || '.').replace(/\/$/, '')}/${path}`;
  const root = ROOT.exec(whole)?.[0];
  const parts: string[] = [];
  for (const part of whole.slice(root?.length).split('/')) {
    if (part === '..' && parts.length > 0 && parts.at(-1) !== '..') parts.pop();
    else if (part !== '' && part !== '.') parts.push(part);
  }
  return (root ?? (parts[0] === '..' ? '' : './')) + parts.join('/');
}
