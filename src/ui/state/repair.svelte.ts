/** The state of one result's repair: what the user chose, how far it has come, and how it ended. */
import { proxy, type Remote } from 'comlink';
import { messageOf } from '../../common/errors';
import type { DroppedFile } from '../../data/drop';
import type { ResultView } from '../../report/view';
import type { RepairCheck, RepairChoices, RepairEnding, Repairs, RepairUpdate, Trial } from '../../worker/repairs';
import { saveFile } from '../files';
import { draft, earlier } from './draft.svelte';
import { attempt, messages } from './messages.svelte';
import { api } from './worker.svelte';

/** Whoever leaves a repair's page and comes back finds it as it was, with its download. */
const opened: Partial<Record<string, Repairing>> = {};

const stagesOf = ({ saved }: ResultView): string[] =>
  saved?.repairable.flatMap(({ name, isTaught }) => (isTaught ? name : [])) ?? [];

/** It makes the result's study the draft, since only a draft has files. */
export async function openRepair(id: string): Promise<Repairing> {
  const [view, repairs] = await Promise.all([api.results.view(id), api.repairs()]);
  const stages = stagesOf(view);
  if (stages.length === 0) throw new Error('This result has no stage that can be repaired.');
  await draft.follow(api.drafts.openStudyOf(id));
  const last = await repairs.lastChoices(id);
  return (opened[id] ??= new Repairing(repairs, view, stages, last));
}

export class Repairing {
  choices: RepairChoices;
  /** It is undefined while the files are being checked. */
  check = $state.raw<RepairCheck>();
  /** A repair was begun before, so some of its work is stored. */
  wasBegun = $state(false);
  isRunning = $state(false);
  progress = $state.raw<RepairUpdate>();
  trials = $state.raw<Trial[]>([]);
  notices = $state.raw<string[]>([]);
  ending = $state.raw<RepairEnding>();
  /** The share of the zip that is packed, while that is under way. */
  packed = $state<number>();
  private checks = 0;

  constructor(
    private readonly repairs: Remote<Repairs>,
    readonly view: ResultView,
    readonly stages: string[],
    last?: RepairChoices,
  ) {
    this.wasBegun = last !== undefined && stages.includes(last.stage);
    this.choices = $state.raw(this.wasBegun ? last! : { stage: stages[0]! });
  }

  choose(change: Partial<RepairChoices>): void {
    this.choices = { ...this.choices, ...change };
  }

  chooseTraining([file]: DroppedFile[]): Promise<void> {
    return attempt(async () => this.choose({ train: await this.repairs.takeTrainingFile(file!) }));
  }

  async checkFiles(): Promise<void> {
    const turn = ++this.checks;
    this.check = undefined;
    const check = await this.repairs
      .check(this.choices)
      .catch((error: unknown): RepairCheck => ({ needs: [], isText: false, fault: messageOf(error) }));
    if (turn === this.checks) this.check = check;
  }

  async start(): Promise<void> {
    if (this.isRunning) return;
    // A budget cannot count a download.
    const choices = { ...this.choices, budget: this.check?.downloadBytes ? undefined : this.choices.budget };
    [this.isRunning, this.wasBegun, this.ending, this.trials, this.notices] = [true, true, undefined, [], []];
    const onUpdate = proxy((update: RepairUpdate): void => {
      // An update may arrive after the ending, and must not replace it.
      if (this.isRunning) this.show((this.progress = update));
    });
    await attempt(async () => {
      this.show((this.ending = await this.repairs.run(this.view.id, choices, onUpdate)));
      // A message that the repair is in progress no longer holds.
      messages.texts = [];
    });
    [this.isRunning, this.progress] = [false, undefined];
    await earlier.refresh();
  }

  stop(): Promise<void> {
    return api.stop();
  }

  async download(): Promise<void> {
    if (this.packed !== undefined) return;
    const { stage, download } = this.ending!;
    this.packed = 0;
    const onShare = proxy((share: number): void => void (this.packed !== undefined && (this.packed = share)));
    await attempt(async () => saveFile(await this.repairs.zip(download!.id, onShare), stage, 'repaired.zip'));
    this.packed = undefined;
  }

  /** The figure is drawn again only for a new candidate. */
  private show({ trials, notices }: Pick<RepairUpdate, 'trials' | 'notices'>): void {
    if (trials.length !== this.trials.length) this.trials = trials;
    if (notices.length !== this.notices.length) this.notices = notices;
  }
}
