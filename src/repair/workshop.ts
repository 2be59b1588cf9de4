/** Scores the stages of a repair. Its candidates and its general material exist only in memory, beside the user's files. */
import { InputError } from '../common/errors';
import { overlaid, type Folder, type SourceFile } from '../data/files';
import type { Result } from '../result/result';
import { evaluate } from '../run/evaluate';
import type { Plan } from '../run/plan';
import type { Platform } from '../run/platform';
import { describeActivity } from '../run/progress';
import { isGguf } from '../data/references';
import { parentOf, pathTo } from '../study/sequences';
import { namesOf, positionOf, type Stage, type Study, type Task } from '../study/study';

/** The stage with all that it builds on written out, so that it can stand in a study without the stages between. */
function standalone({ stages }: Study, position: number): Stage {
  const { name } = stages[position]!;
  const adapters: string[] = [];
  for (let at = position; ; at = parentOf(stages, at)!) {
    const { model, merge, endpoint, outputs, adapters: own = [] } = stages[at]!;
    if (merge)
      throw new InputError(`"${name}" is built on a merge. Write it with "ebbline save", and repair that folder.`);
    if (endpoint || outputs)
      throw new InputError(`"${name}" has no weights on this machine, which a repair needs. Give it its checkpoint.`);
    adapters.unshift(...own);
    if (model === undefined) continue;
    const steps = pathTo(stages, position).slice(position === 0 ? 0 : 1);
    const learned = [...new Set(steps.flatMap((step) => stages[step]!.learned))];
    return { name, model, ...(adapters.length > 0 && { adapters }), learned };
  }
}

export interface Lineage {
  base: Stage;
  /** The stages on the way, in the order of training. */
  earlier: Stage[];
  tuned: Stage;
}

/** By default the fine-tune is the last stage, unless that is only an export. */
export function lineageOf(study: Study, name?: string): Lineage {
  const { stages } = study;
  const last = stages.findLastIndex(({ model }) => !isGguf(model ?? ''));
  const position = name === undefined ? last : positionOf(name, 'stage', stages);
  if (position < 1) throw new InputError('a repair needs a base as the first stage, and a fine-tune after it.');
  const between = pathTo(stages, position).slice(1, -1);
  const earlier = between.filter((stage) => !pathTo(stages, stage).some((step) => stages[step]!.merge));
  return {
    base: standalone(study, 0),
    earlier: earlier.map((stage) => standalone(study, stage)),
    tuned: standalone(study, position),
  };
}

export interface Listener {
  /** `share` is how much of what the sentence names is done. */
  onWork(sentence: string, share: number): void;
  onNotice(notice: string): void;
}

export interface Scored {
  result: Result;
  plan: Plan;
}

export class Workshop {
  readonly platform: Platform;
  private readonly folders = new Map<string, Folder>();
  private readonly files = new Map<string, SourceFile>();

  /** Of `settings`, the stages and tasks do not count. Whoever sets `signal` anew limits the work from then on. */
  constructor(
    public settings: Study,
    given: Platform,
    public signal: AbortSignal,
    readonly listener: Listener,
  ) {
    // Each candidate is a run of its own, and none should repeat the device's checks.
    const passedChecks = new Set<string>();
    this.platform = {
      ...given,
      openEngine: (order) => given.openEngine({ ...order, passedChecks }),
      openTrainer: (order) => given.openTrainer({ ...order, passedChecks }),
      folders: new Map(given.folders),
      sources: overlaid(given.sources, this.files, this.folders),
    };
  }

  /** Returns the reference by which a stage finds it. */
  addFolder(reference: string, folder: Folder): string {
    this.folders.set(reference, { ...folder, label: reference });
    this.platform.folders!.delete(reference);
    return reference;
  }

  addFile(file: SourceFile): string {
    this.files.set(file.label, file);
    return file.label;
  }

  studyOf(stages: readonly Stage[], tasks: readonly Task[]): Study {
    const own = stages.map((stage) => ({
      ...stage,
      learned: stage.learned.filter((name) => namesOf(tasks).includes(name)),
    }));
    return { ...this.settings, roundingControl: undefined, similarity: undefined, stages: own, tasks: [...tasks] };
  }

  /** Rejects if it is stopped. With `isRepliesOnly`, it only finds the requests, for which drift's replies are written. */
  async score(stages: readonly Stage[], tasks: readonly Task[], isRepliesOnly = false): Promise<Scored> {
    const { platform, signal, listener } = this;
    let plan!: Plan;
    const result = await evaluate(this.studyOf(stages, tasks), platform, {
      signal,
      isScoresOnly: true,
      isRepliesOnly,
      onStart: async (own) => void (plan = own),
      onUpdate: ({ progress }) => listener.onWork(describeActivity(progress.activity, plan.study), progress.share),
      onNotice: listener.onNotice,
    });
    signal.throwIfAborted();
    return { result, plan };
  }
}
