/** What the page asks of its worker in a lesson. */
import { folderOf, joinPath, lessonPath } from '../data/references';
import type { LocalFiles } from '../data/sources';
import { agreementOf, type Agreement } from '../lessons/agreement';
import { cutOf, cutWithId } from '../lessons/cuts';
import { lessonStudy, readRecording } from '../lessons/lessons';
import type { LessonName } from '../lessons/names';
import { answersIn, checkAnswerable, questionStudy, type Answer, type Question } from '../lessons/question';
import type { UsedFolder } from '../lessons/walk';
import { Memo } from '../common/memo';
import { sum } from '../common/numbers';
import { evaluate, type Update } from '../run/evaluate';
import type { Progress } from '../run/progress';
import type { Result } from '../result/result';
import { readState, writeState } from '../store/database';
import type { DownloadStore } from '../store/downloads';
import type { Study } from '../study/study';
import { nameResponses } from './archive';
import { paced } from './paced';
import { runInPage, type Alone, type RunOutcome, type RunUpdate } from './page-run';

export interface LessonOutcome extends RunOutcome {
  /** Absent unless the run came to its end. */
  agreement?: Agreement;
}

/** The record that holds the id of a lesson's latest run. */
export const runKey = (lesson: LessonName): string => `lesson run ${lesson}`;

export class Lessons {
  private readonly recordings = new Memo<Result>(Infinity);

  constructor(
    private readonly files: LocalFiles,
    private readonly downloads: DownloadStore,
    private readonly alone: Alone,
  ) {}

  async recorded(id: string): Promise<Result | undefined> {
    const found = cutWithId(id);
    return found && cutOf(await this.recording(found.lesson), found.cut);
  }

  async image(name: string, study: Study | undefined): Promise<Blob | undefined> {
    const data = study?.tasks.find(({ data = '' }) => lessonPath(data)?.includes('/'))?.data;
    return data ? this.content(joinPath(folderOf(data), name)) : undefined;
  }

  async content(reference: string): Promise<Blob | undefined> {
    const file = await this.files.file(reference).catch(() => undefined);
    return file && new Blob([await file.read(0, file.size)]);
  }

  /** Works without asking the Hub. If a folder's weights are stored, its small files are taken to be stored too. */
  async bytesToDownload(folders: UsedFolder[]): Promise<number> {
    const missing = folders.map(async ({ files }) => {
      const weights = files.filter(({ name }) => name.endsWith('.safetensors'));
      const stored = sum(
        await Promise.all(weights.map(({ sha256, size }) => this.downloads.open({ id: sha256, size }).storedBytes())),
      );
      return stored === sum(weights.map(({ size }) => size)) ? 0 : sum(files.map(({ size }) => size)) - stored;
    });
    return sum(await Promise.all(missing));
  }

  download(folders: UsedFolder[], onBytes: (count: number) => void): Promise<void> {
    return this.alone(async ({ platform, signal }) => {
      for (const { reference, files } of folders) {
        const folder = await platform.sources.folder(reference);
        // The weights come last, since `bytesToDownload` takes them as a sign that the rest is there.
        for (const { name } of files.toSorted((a, b) => a.size - b.size))
          await (await folder.file(name))?.remote?.download(onBytes, signal);
      }
    });
  }

  /** Runs the lesson's study, and then compares the result with the recording. */
  run(lesson: LessonName, onUpdate: (update: RunUpdate) => void): Promise<LessonOutcome | undefined> {
    return this.alone(async (context) => {
      const [study, key] = [await lessonStudy(lesson, this.files), runKey(lesson)];
      const continued = await readState<string>(context.database, key);
      let id = continued;
      // The id is stored as soon as it is known, since the tab may close at any time.
      const remember = ({ view }: RunUpdate): void => {
        if (view.id !== id) writeState(context.database, key, (id = view.id)).catch(() => undefined);
      };
      const outcome = await runInPage(study, {
        ...context,
        isDraft: false,
        continued,
        onUpdate: (update) => (remember(update), onUpdate(update)),
      });
      if (outcome) remember(outcome);
      if (!outcome || outcome.failure || !outcome.view.report.isComplete) return outcome;
      const own = await context.archive.read(outcome.view.id);
      return { ...outcome, agreement: agreementOf(await this.recording(lesson), own) };
    });
  }

  ask(
    lesson: LessonName,
    question: Question,
    onUpdate: (answers: Answer[], progress: Progress) => void,
  ): Promise<Answer[]> {
    return this.alone(async ({ database, platform, signal }) => {
      const { study, sources } = questionStudy(await lessonStudy(lesson, this.files), platform.sources, question);
      const show = paced(({ progress, result }: Update) => onUpdate(answersIn(result()), progress));
      const options = { signal, onUpdate: show, isScoresOnly: true };
      // A stop before the work has begun rejects, but it is no fault.
      const result = await evaluate(study, { ...platform, sources, folders: undefined }, options)
        .catch((error: unknown) => (signal.aborted ? undefined : Promise.reject(error)))
        .finally(show.cancel);
      if (!result) return [];
      await nameResponses(database, result).catch(() => undefined);
      checkAnswerable(result);
      return answersIn(result);
    });
  }

  private recording(lesson: LessonName): Promise<Result> {
    return this.recordings.get(lesson, () => readRecording(lesson, this.files));
  }
}
