/** Downloads the stages' files in order from the start of a run, so that the network works while the model does. */
import { sum } from '../common/numbers';
import type { Folder, SourceFile } from '../data/files';
import type { NamedFile } from '../models/files';
import type { TaskImages } from '../tasks/images';
import type { Progress } from './progress';
import { foldersOf, type Model } from './stages/source';

export interface Download {
  folder: Folder;
  file: SourceFile;
  bytes: number;
}

export async function missingFiles(files: readonly NamedFile[]): Promise<{ file: SourceFile; bytes: number }[]> {
  const all = files.map(async ({ file }) => ({ file, bytes: (await file.remote?.missingBytes()) ?? 0 }));
  return (await Promise.all(all)).filter(({ bytes }) => bytes > 0);
}

export async function downloadsOf(model: Model): Promise<Download[]> {
  const byFolder = foldersOf(model).map(async ({ folder, files }) =>
    (await missingFiles(files)).map((missing) => ({ ...missing, folder })),
  );
  return (await Promise.all(byFolder)).flat();
}

/** Downloads a copy again if it was damaged on disk, so that no wrong response is stored under the file's hash. */
export async function checkStoredCopies(files: readonly NamedFile[], signal?: AbortSignal): Promise<void> {
  for (const { file } of files) await file.remote?.download(undefined, signal);
}

/** Reading an image downloads and stores it, together with its neighbours. */
export async function fetchImages(
  images: TaskImages,
  wanted: readonly string[],
  stage: number,
  onProgress: (progress: Progress) => void,
  signal: AbortSignal,
): Promise<void> {
  const { bytes: total } = await images.missing(wanted);
  let bytes = 0;
  for (const image of total > 0 ? wanted : []) {
    signal.throwIfAborted();
    onProgress({ activity: { kind: 'images', stage, bytes, total }, share: bytes / total, secondsLeft: null });
    const { bytes: own } = await images.missing([image]);
    if (own > 0) await images.read(image);
    bytes = Math.min(total, bytes + own);
  }
}

interface Downloads {
  /** Resolves once the stage's files are stored, and reports progress until then. */
  waitFor(stage: number, onProgress: (progress: Progress) => void): Promise<void>;
  isDone(stage: number): boolean;
}

export function startDownloads(stages: readonly { downloads: Download[] }[], signal: AbortSignal): Downloads {
  const received = stages.map(() => 0);
  const started = performance.now();
  let onBytes: (() => void) | undefined;
  let queue = Promise.resolve();
  const areDone = stages.map(({ downloads }) => downloads.length === 0);

  const finished = stages.map(({ downloads }, stage) => {
    queue = queue.then(async () => {
      for (const { file } of downloads) {
        await file.remote!.download((bytes) => {
          received[stage]! += bytes;
          onBytes?.();
        }, signal);
      }
      areDone[stage] = true;
    });
    // A failure is reported when its stage's turn comes.
    queue.catch(() => undefined);
    return queue;
  });

  return {
    isDone: (stage) => areDone[stage]!,
    async waitFor(stage, onProgress) {
      const total = sum(stages[stage]!.downloads.map(({ bytes }) => bytes));
      if (areDone[stage]) return;
      onBytes = (): void => {
        const bytes = Math.min(total, received[stage]!);
        const pace = (performance.now() - started) / 1000 / sum(received);
        const secondsLeft = Number.isFinite(pace) ? (total - bytes) * pace : null;
        onProgress({ activity: { kind: 'download', stage, bytes, total }, share: bytes / total, secondsLeft });
      };
      onBytes();
      await finished[stage]!.finally(() => (onBytes = undefined));
    },
  };
}
