/** The page's state: what is on show, the draft, and its run. Components show what is here and call its methods. */
import { proxy, type Remote } from 'comlink';
import type { DroppedFile } from '../data/drop';
import { messageOf } from '../common/errors';
import type { ResultView } from '../report/view';
import { sum } from '../common/numbers';
import type { DeviceKind } from '../requests/engine';
import type { Kind } from '../tasks/presets';
import type { Progress } from '../run/progress';
import { isSame } from '../common/same';
import { emptyStudy } from '../study/edit';
import type { Study } from '../study/study';
import {
  isStorageInAddress,
  leaveLink,
  lessonInAddress,
  linkInAddress,
  openOnLesson,
  resultInAddress,
  setResultInAddress,
  type LessonPlace,
} from './address';
import type { Backend } from '../worker/api';
import type { DropTarget } from '../worker/drops/drop-routing';
import type { HubChange, HubSetting } from '../worker/hub-access';
import type { Preview } from '../worker/preview';
import type { Choice } from '../worker/workspace';
import { exampleFiles } from './files';
import { Classroom } from './lesson/classroom.svelte';
import { Results } from './result/results.svelte';
import { chooseData } from './study/choices';
import { EarlierStudies } from './study/earlier-studies.svelte';
import { Timing } from './study/timing.svelte';
import { WorkerLink } from './worker-link.svelte';

/** A page that stands in front of the draft. The draft is not checked meanwhile, since that fetches files. */
type Aside = { kind: 'storage' } | { kind: 'link'; study: Study };

export class Workbench {
  readonly worker: WorkerLink;
  readonly backend: Remote<Backend>;
  readonly results: Results = new Results(this);
  readonly studies: EarlierStudies = new EarlierStudies(this);
  readonly timing: Timing = new Timing(this);
  isReady = $state(false);
  device = $state<DeviceKind>('wasm');
  draft = $state.raw(emptyStudy());
  /** Undefined while the draft is being checked. */
  preview = $state.raw<Preview>();
  hub = $state.raw<HubSetting>();
  aside = $state.raw<Aside>();
  /** The result on show. Without one, the page shows the draft. */
  view = $state.raw<ResultView>();
  /** While it is set, the result on show is a cut of its recording. */
  classroom = $state.raw<Classroom>();
  /** `waiting` is a run that goes on as soon as its files are there. */
  phase = $state<'idle' | 'waiting' | 'running'>('idle');
  progress = $state.raw<Progress>();
  messages = $state.raw<string[]>([]);
  /** Counts the drops of images, so that items look for theirs again. */
  imageDrops = $state(0);

  /** Counts the drops that are being read. The form waits for them, since an edit would be of the study before. */
  dropsUnderWay = $state(0);

  private previews = 0;
  private changes = 0;
  /** A run that starts once the draft is checked. One that the user has not asked for by name needs the same files. */
  private asked?: 'run' | 'run on the same files';
  private onReady!: () => void;
  private readonly ready = new Promise<void>((resolve) => (this.onReady = resolve));
  /** The download that the user was last told of, in bytes. */
  private announced = 0;

  constructor(worker: Worker) {
    this.worker = new WorkerLink(worker);
    this.backend = this.worker.backend;
  }

  async start(): Promise<void> {
    const opening = await this.worker.start();
    if (!opening) return;
    const { draft, device, hub, unfinished } = opening;
    [this.draft, this.device, this.hub] = [draft, device, hub];
    if (!this.hasDraft) openOnLesson();
    await Promise.all([this.results.refresh(), this.studies.refresh()]);
    await this.attempt(async () => {
      await this.showAddress(unfinished?.id);
      if (unfinished?.shouldResume && this.view?.id === unfinished.id) this.phase = 'waiting';
    });
    this.isReady = true;
    this.onReady();
    await this.check();
  }

  async followAddress(): Promise<void> {
    if (!this.hub) return;
    if (this.phase === 'running') {
      if (linkInAddress()) this.messages = ['A run is in progress. Open the link again when it has ended.'];
      return setResultInAddress(this.view?.id);
    }
    this.phase = 'idle';
    await this.attempt(() => this.showAddress());
    if (!this.preview) await this.check();
  }

  /** With the link's study it becomes the draft, and without one the draft stays. */
  answerLink(study: Study | undefined): Promise<void> {
    leaveLink();
    return this.change(async () => {
      if (study) await this.follow(this.backend.drafts.startOver(study));
      this.present(undefined);
    });
  }

  get hasDraft(): boolean {
    return this.draft.stages.length + this.draft.tasks.length > 0;
  }

  get isBusy(): boolean {
    return this.phase === 'running' || this.classroom?.work !== undefined;
  }

  showCut(cut: string): void {
    void this.backend.results.forgetRevision();
    this.view = this.classroom!.walk.cuts[cut]!.view;
  }

  /** Makes it the draft. Nothing runs or downloads until the user says so. */
  async openStudy(study: Study): Promise<void> {
    if (!this.mayLeaveLesson()) return;
    await this.change(() => this.follow(this.backend.drafts.startOver(study)).then(() => this.show(undefined)));
  }

  edit(draft: Study): Promise<void> {
    this.draft = draft;
    return this.change(() => this.follow(this.backend.drafts.save(draft)));
  }

  changeKind(kind: Kind): Promise<void> {
    return this.change(() => this.follow(this.backend.drafts.changeKind(kind)));
  }

  startOver(): Promise<void> {
    return this.change(() => this.follow(this.backend.drafts.startOver(emptyStudy())));
  }

  takeUpEarlier(key: string): Promise<void> {
    return this.change(() => this.follow(this.backend.drafts.takeUpEarlier(key)).then(() => scrollTo(0, 0)));
  }

  /** `need` is given where the user chose the files for one reference. */
  async drop(dropped: DroppedFile[], need?: Choice): Promise<void> {
    await this.ready;
    const target = need ? { need } : this.dropTarget();
    // A task whose source is gone has asked for a file. A JSON file may as well be a study, and has its button.
    const asking = this.draft.tasks.findIndex(({ name }) => name === this.preview?.remedy?.task);
    const isAnswer = target === 'draft' && asking >= 0 && dropped.length === 1 && !/\.json$/i.test(dropped[0]!.path);
    if (this.isBusy) this.messages = ['A run is in progress. Stop it, or drop the files when it has ended.'];
    else if (isAnswer) await chooseData(this, asking, this.preview?.remedy?.isForShots ? 'shotData' : 'data', dropped);
    else if (dropped.length === 0) this.messages = ['That holds no files.'];
    else await this.change(() => this.take(dropped, target));
  }

  setHub(change: HubChange): Promise<void> {
    return this.change(async () => void (this.hub = await this.backend.setHub(change)));
  }

  /** Grows the shown result's study, and runs it at once unless that takes a download or a mend. */
  async extend(grow: (study: Study) => Study): Promise<void> {
    if (!this.mayLeaveLesson()) return;
    await this.change(async () => {
      const { drafts } = this.backend;
      await this.follow(drafts.takeUp(this.view!.id).then((study) => drafts.save(grow(study))));
      await this.show(undefined);
      [this.asked, this.announced] = ['run on the same files', 0];
    });
  }

  openExample(): Promise<void> {
    return this.change(async () => this.take(await exampleFiles(), 'draft'));
  }

  /** Takes up the shown result's study: to go on with its run, or to change it. */
  async takeUp(purpose: 'resume' | 'edit'): Promise<void> {
    if (!this.mayLeaveLesson()) return;
    await this.change(async () => {
      await this.follow(this.backend.drafts.takeUp(this.view!.id));
      this.phase = purpose === 'resume' ? 'waiting' : 'idle';
      if (purpose === 'edit') await this.show(undefined);
    });
  }

  /** A click on Run also ends the edit of a field, so it may come while that edit is being checked. */
  async runOnceChecked(): Promise<void> {
    if (!(await this.timing.mayRun())) return;
    if (this.preview) return this.run();
    this.asked = 'run';
  }

  checkAgain(): Promise<void> {
    return this.change(async () => {});
  }

  async run(): Promise<void> {
    if (this.phase === 'running') return;
    this.phase = 'running';
    this.timing.reset();
    await this.attempt(async () => {
      const onUpdate = proxy(({ view, progress }: { view: ResultView; progress?: Progress }): void => {
        // Updates travel apart from the run's end, and a late one must not replace it.
        if (this.phase !== 'running') return;
        this.progress = progress;
        this.present(view);
      });
      const { view, failure } = (await this.backend.run(onUpdate).finally(() => (this.phase = 'idle'))) ?? {};
      if (view) this.present(view);
      this.messages = failure ? [failure] : [];
      await this.follow(this.backend.drafts.current());
    });
    this.progress = undefined;
    await this.check();
  }

  stop(): Promise<void> {
    return this.backend.stop();
  }

  async paste(text: string): Promise<void> {
    await this.ready;
    return this.attempt(async () => this.present(await this.backend.results.paste(text)));
  }

  /** Does the work, and shows its fault if it has one. */
  async attempt(work: () => Promise<void>): Promise<void> {
    this.messages = [];
    await work().catch((error: unknown) => (this.messages = [messageOf(error)]));
  }

  private mayLeaveLesson(): boolean {
    return !this.classroom?.work || confirm('This will stop the lesson’s run. Finished work is kept.');
  }

  /** The worker has the last word on the draft, unless the user has changed it again since. */
  private async follow(changing: Promise<Study>): Promise<void> {
    const turn = ++this.changes;
    const draft = await changing;
    if (turn === this.changes && !isSame(draft, this.draft)) this.draft = draft;
    await this.studies.refresh();
  }

  /** A run that waits for its files has made its study the draft. */
  private dropTarget(): DropTarget {
    if (!this.view || this.phase === 'waiting') return 'draft';
    return this.classroom ? 'nothing' : { result: this.view.id };
  }

  private async take(dropped: DroppedFile[], target: DropTarget): Promise<void> {
    this.dropsUnderWay++;
    const dropping = this.backend.drafts.drop(dropped, target);
    await this.follow(dropping.then(({ draft }) => draft)).finally(() => this.dropsUnderWay--);
    const { notices, result, staysOnShow, shouldRun, isOtherStudy } = await dropping;
    this.messages = notices;
    this.imageDrops++;
    await this.results.refresh();
    if (staysOnShow || (this.phase === 'waiting' && !isOtherStudy && !result)) return;
    this.asked = shouldRun ? 'run' : undefined;
    this.phase = 'idle';
    this.present(result);
  }

  /** `fallback` is the result to show where the address names nothing. */
  private async showAddress(fallback?: string): Promise<void> {
    const [link, lesson] = [linkInAddress(), lessonInAddress()];
    if (lesson) return this.enter(lesson);
    if (isStorageInAddress()) return this.setAside({ kind: 'storage' });
    if (!link) return this.show(resultInAddress() ?? fallback);
    const held = await this.backend.drafts.readLink(link);
    if (link !== linkInAddress()) return;
    if ('study' in held) return this.setAside({ kind: 'link', study: held.study });
    leaveLink();
    this.present(held.view);
  }

  private setAside(aside: Aside): void {
    this.classroom?.stop();
    [this.aside, this.view, this.classroom, this.preview] = [aside, undefined, undefined, undefined];
    this.timing.reset();
    this.asked = undefined;
    this.previews++;
  }

  private async enter({ lesson, step }: LessonPlace): Promise<void> {
    if (this.classroom?.walk.lesson !== lesson) {
      const classroom = await Classroom.open(lesson, this.backend, (work) => this.attempt(work));
      if (lessonInAddress()?.lesson !== lesson) return;
      this.classroom?.stop();
      [this.classroom, this.phase, this.aside] = [classroom, 'idle', undefined];
    }
    this.showCut(this.classroom.turnTo(step));
  }

  private async show(id: string | undefined): Promise<void> {
    if (id === undefined) await Promise.all([this.results.refresh(), this.follow(this.backend.drafts.current())]);
    this.present(id === undefined ? undefined : await this.backend.results.view(id));
  }

  private present(view: ResultView | undefined): void {
    this.classroom?.stop();
    [this.view, this.classroom, this.aside] = [view, undefined, undefined];
    setResultInAddress(view?.id);
  }

  /** Does something that may alter what the draft needs, and checks the draft again. */
  private async change(work: () => Promise<void>): Promise<void> {
    this.preview = undefined;
    this.timing.reset();
    this.previews++;
    await this.attempt(work);
    await this.check();
  }

  /** A run that resumes unasked must know that every file is unchanged. Any other need not wait for all hashes. */
  private async check(isHasty = this.phase !== 'waiting' && this.asked !== 'run on the same files'): Promise<void> {
    if (this.aside) return;
    const turn = ++this.previews;
    const preview = await this.backend.previewer.preview(isHasty);
    if (turn !== this.previews) return;
    this.preview = preview;
    const [asked, announced] = [this.asked, this.announced];
    [this.asked, this.announced] = [undefined, sum(preview.plan?.downloads.map(({ bytes }) => bytes) ?? [])];
    const isUnchanged = preview.changed.length === 0;
    const isAsked = (asked === 'run' || (asked && isUnchanged)) && this.announced <= announced;
    const isWanted = this.phase === 'waiting' ? isUnchanged : isAsked;
    if (preview.plan && isWanted) await this.run();
    else if (preview.plan?.isUpperBound) void this.check(false);
  }
}
