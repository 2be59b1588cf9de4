/**
 * `--watch` follows a running trainer. Each checkpoint is scored in a study of its own with the base, whose responses
 * are stored after the first. The rows are then joined, so a checkpoint's scores outlive its files.
 */
import { readFile } from 'node:fs/promises';
import { basename, resolve } from 'node:path';
import { setTimeout } from 'node:timers/promises';
import { InputError, isInputError } from '../../common/errors';
import { isSame } from '../../common/same';
import { quotedList } from '../../common/words';
import { blobFile } from '../../data/files';
import { leadOf } from '../../report/lead';
import { reportOf } from '../../report/report-of';
import { readResult, type Result } from '../../result/result';
import { resultOfRows } from '../../result/rows';
import { shareable } from '../../result/shareable';
import { evaluate } from '../../run/evaluate';
import { isSnapshotName } from '../../study/snapshots';
import { namesOf } from '../../study/study';
import { DEFAULT_PORT, nodePlatform } from '../node-platform';
import { present, writeFiles } from '../output';
import { ProgressBar } from '../progress-bar';
import { EXIT_INTERRUPTED, type RunOptions } from '../run';
import { checkTargets, holdsFile, writeResult } from '../targets';
import { studyOfRun } from '../training-folder';
import { WatchedFolder, type Sighting } from './folder';
import { openWatchPage } from './page';

const PAUSE_MS = 2000;

/** What came of one checkpoint, with its files as they then were. */
interface Attempt {
  version: string;
  result?: Result;
  fault?: string;
}

class Watch {
  readonly bar = new ProgressBar(process.stderr);
  readonly folder: WatchedFolder;
  /** By the checkpoint's path. */
  private readonly attempts = new Map<string, Attempt>();
  private looks = 0;

  constructor(
    private readonly path: string,
    private readonly options: RunOptions,
    private readonly signal: AbortSignal,
  ) {
    this.folder = new WatchedFolder(path);
  }

  /** The newest comes first, since it is the last that the trainer will delete. */
  next(): Sighting | undefined {
    const isNew = ({ folder, version }: Sighting): boolean => this.attempts.get(folder.label)?.version !== version;
    return this.folder.present.findLast((one) => one.isSettled && isNew(one));
  }

  /** Returns whether the result has changed. */
  async score({ folder, version }: Sighting): Promise<boolean> {
    const before = this.attempts.get(folder.label)?.result;
    const outcome = await this.evaluated(folder);
    if (this.signal.aborted) return false;
    // A checkpoint that is being deleted looks damaged, and keeps the scores that it has.
    this.attempts.set(folder.label, { version, result: before, ...outcome });
    const fingerprints = [before, outcome.result].map((one) => one?.provenance.stages[1]!.fingerprint);
    if (!outcome.result || fingerprints[0] === fingerprints[1]) return false;
    this.looks++;
    return true;
  }

  /** Undefined until a checkpoint is scored. Faults are final only at the end, since a file may be half written. */
  result(isFinal = false): Result | undefined {
    const { folder, attempts } = this;
    const [scored, unscored] = [true, false].map((has) =>
      [...folder.seen].filter((path) => !!attempts.get(path)?.result === has),
    ) as [string[], string[]];
    const results = scored.map((path) => attempts.get(path)!.result!);
    if (results.length === 0) return undefined;
    const joined = resultOfRows([
      { result: results[0]!, stage: 0 },
      ...results.map((result) => ({ result, stage: 1 })),
    ]);
    const { stages, notices, gaps = [] } = joined.provenance;
    const missed = unscored
      .filter((path) => !folder.has(path))
      .map((path) => basename(path))
      .filter(isSnapshotName);
    if (missed.length > 0)
      notices.push(`The trainer deleted ${quotedList(missed, 5)} before there was time for a score.`);
    for (const path of isFinal ? unscored.filter((one) => folder.has(one)) : [])
      gaps.push(attempts.get(path)?.fault ?? `"${basename(path)}" was not scored yet.`);
    const marked = stages.map((stage, at) =>
      at > 0 && !folder.has(scored[at - 1]!) ? { ...stage, isDeleted: true } : stage,
    );
    return {
      ...joined,
      study: { ...joined.study, look: this.looks },
      provenance: { ...joined.provenance, stages: marked, gaps },
    };
  }

  private async evaluated(folder: Sighting['folder']): Promise<Omit<Attempt, 'version'>> {
    const { path, options, signal, bar } = this;
    const first = [...this.attempts.values()].find(({ result }) => result)?.result;
    const base = options.base ?? first?.study.stages[0]!.model;
    const { study, notices } = await studyOfRun(path, basename(resolve(path)), [folder], { ...options, base });
    const name = study.stages.at(-1)!.name;
    try {
      const platform = await nodePlatform(options);
      // The trainer needs the GPU's memory, so a GPU is used only if the user names it.
      const devices = platform.devices.filter((kind) => kind !== 'webgpu' || kind === options.device);
      const result = await evaluate(
        study,
        { ...platform, devices },
        {
          signal,
          isScoresOnly: true,
          async onStart(plan) {
            if (study.stages.length < 2)
              throw new InputError(
                `${path}: it does not name the model that its training began with. Give it with --base.`,
              );
            await checkTargets(options);
            notices.forEach((notice) => plan.notices.add(notice));
            bar.study = plan.study;
          },
          onUpdate: ({ progress }) => bar.show(progress),
        },
      );
      const hashes = [first ?? result, result].map(({ provenance }) => provenance.tasks.map(({ data }) => data.sha256));
      if (!isSame(hashes[0], hashes[1]))
        throw new InputError('an eval file has changed. Run the same command to start again with it.');
      const { fault } = result.provenance.stages[1]!;
      return fault === undefined ? { result } : { fault };
    } catch (error) {
      if (signal.aborted) return {};
      if (isInputError(error) && error.message.startsWith(`Stage "${name}"`)) return { fault: error.message };
      throw error;
    } finally {
      bar.clear();
    }
  }
}

/** The scores of deleted checkpoints are nowhere but in an earlier watch's result. */
async function checkNothingIsLost(out: string, path: string): Promise<void> {
  const text = (await holdsFile(out)) && (await readFile(out));
  const earlier = text && (await readResult(blobFile(out, new Blob([text]))).catch(() => undefined));
  if (!earlier || earlier.study.look === undefined) return;
  const folder = new WatchedFolder(path);
  await folder.look();
  const present = folder.present.map((one) => basename(one.folder.label));
  const gone = namesOf(earlier.study.stages.slice(1)).filter((name) => !present.includes(name));
  if (gone.length > 0)
    throw new InputError(
      `${out}: it holds the scores of ${quotedList(gone, 3)}, which cannot be made again. Move it, or give --out another path.`,
    );
}

export async function watchCommand(path: string, options: RunOptions): Promise<void> {
  const title = basename(resolve(path));
  // A wrong eval file should show now, and not at the first checkpoint.
  await studyOfRun(path, title, [], options);
  if (options.out) await checkNothingIsLost(options.out, path);
  const stop = new AbortController();
  process.once('SIGINT', () => stop.abort());
  const watch = new Watch(path, options, stop.signal);
  const page = await openWatchPage(title, options.port ?? DEFAULT_PORT, options.cache!);
  watch.bar.say(`Watching ${path} until its training ends. Ctrl+C ends it sooner. ${page.notice}`);

  try {
    while (!stop.signal.aborted) {
      await watch.folder.look();
      const next = watch.next();
      if (!next && (await watch.folder.hasEnded())) break;
      if (next && (await watch.score(next))) {
        await watch.folder.look();
        const result = shareable(watch.result()!);
        const report = reportOf(result);
        page.show(result);
        watch.bar.say(`With "${basename(next.folder.label)}": ${leadOf(report).join(' ')}`);
        if (options.out) await writeResult(options.out, result);
        await writeFiles(result, report, options);
      }
      await setTimeout(PAUSE_MS, undefined, { signal: stop.signal }).catch(() => undefined);
    }
    const result = watch.result(true);
    if (!result && !stop.signal.aborted)
      throw new InputError(`${path}: no checkpoint could be scored. Run it without --watch to see why.`);
    if (!result) return void (process.exitCode = EXIT_INTERRUPTED);
    page.show(shareable(result));
    if (options.out) await writeResult(options.out, result);
    await present(result, options);
  } finally {
    await page.close();
  }
}
