/** A build's files, by their paths under the site's root. Most paths hold a hash, so builds can share one cache. */

/** The build adds a meta element of this name to the page. Its content is the path of the build's `FileList`. */
export const LIST_MARK = 'ebbline-files';

/** Each file's size in bytes, by its path. */
export type FileList = Record<string, number>;

/** Only code counts, because a user's `assets/quiz-20260101.csv` looks hashed too, and may change. */
const ASSET = /^(assets\/[^/]+)-[\w-]{8}(\.js|\.css|\.wasm|\.gzip|\.ebbline\.json)$/;
const LESSON_FILE = /^(lessons\/([^/]+)\/.+)\?sha=(\w+)$/;
const PLAIN_FILE = /^(|icon\.svg|example\/[^/]+\.(jsonl?|csv))$/;

/** A pinned path holds a hash, so its content never changes. */
export const isPinned = (path: string): boolean => ASSET.test(path) || LESSON_FILE.test(path);

/** Other projects, and the user's own models, may lie under the same root. */
export const isSiteFile = (path: string): boolean => isPinned(path) || PLAIN_FILE.test(path);

/** This is appended to a lesson file's path. A host ignores it, so the service worker checks the content's hash. */
export const pinOf = (sha256: string): string => `?sha=${sha256.slice(0, 12)}`;

export const hashIn = (path: string): string | undefined => LESSON_FILE.exec(path)?.[3];

/** The path without its hash, which is the same in every build. */
export const stemOf = (path: string): string => path.replace(ASSET, '$1$2').replace(LESSON_FILE, '$1');

export const isWeights = (path: string): boolean => stemOf(path).endsWith('.safetensors');

/** Files that are kept and freed together. */
export type Part = 'app' | 'gpu' | 'exports' | `lesson/${string}`;

export function partOf(path: string): Part {
  const lesson = LESSON_FILE.exec(path)?.[2];
  if (lesson) return `lesson/${lesson}`;
  if (/^assets\/ort.webgpu/.test(path)) return 'gpu';
  return /^assets\/(ort|transformers)[.-]/.test(path) ? 'exports' : 'app';
}
