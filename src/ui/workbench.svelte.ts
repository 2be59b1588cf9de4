/** The page's state. It owns the worker; components show what is here and call its methods. */
import { proxy, wrap, type Remote } from 'comlink';
import { checkpointsIn, type DroppedFile } from '../data/drop';
import { baseName, pathParts } from '../data/references';
import { SERVED_MARK } from '../data/served';
import { messageOf, type Remedy } from '../errors';
import type { TextExport } from '../interchange/exports/files';
import type { ResultView } from '../interchange/view';
import { sum } from '../numbers';
import type { DeviceKind } from '../requests/engine';
import type { ItemPage, ItemQuery } from '../run/items/browse';
import type { Progress } from '../run/progress';
import type { Revision } from '../run/revision';
import { describeFit, withLimitsOf } from '../run/timing/budget';
import { parseDuration } from '../run/timing/durations';
import type { Variants } from '../run/variants';
import type { ResultSummary } from '../store/database';
import { changeTask, emptyStudy, replaceBase, unusedFileName, unusedName } from '../study/edit';
import { dataReferences, folderReferences, titleOf, type Study } from '../study/study';
import type { Backend, Preview } from './backend/backend';
import type { Need } from './backend/workspace';
import { exampleFiles, saveFile } from './files';
import {
  deviceInAddress,
  lessonInAddress,
  openOnLesson,
  resultInAddress,
  setResultInAddress,
  takeSharedFragment,
  type LessonPlace,
} from './address';
import { Classroom } from './lesson/classroom.svelte';

/** A time that the user asked the sample to fit. */
export interface Budget {
  asked: string;
  /** Undefined while the limit is being sought. */
  answer?: string;
  isRefused?: boolean;
}

export class Workbench {
  isReady = $state(false);
  device = $state<DeviceKind>('wasm');
  draft = $state.raw(emptyStudy());
  /** Undefined while the draft is being checked. */
  preview = $state.raw<Preview>();
  /** The seconds that the draft's run will take. Undefined while that is worked out, and null where it cannot be. */
  forecast = $state<number | null>();
  /** It lasts until the draft's next change. */
  budget = $state.raw<Budget>();
  results = $state.raw<ResultSummary[]>([]);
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

  private readonly backend: Remote<Backend>;
  private previews = 0;
  /** A click on Run waits for the limit that is being sought. */
  private fitting?: Promise<void>;
  private isRunAsked = false;
  /** The download that the user was last told of, in bytes. */
  private announced = 0;

  constructor(worker: Worker) {
    this.backend = wrap<Backend>(worker);
    worker.addEventListener('error', () => (this.messages = ['The page’s worker failed. Reload the page.']));
  }

  async start(): Promise<void> {
    await this.attempt(async () => {
      if (!isSecureContext) throw new Error('Ebbline needs an https address, or localhost.');
      const { draft, unfinished, device } = await this.backend.start({
        isServed: document.querySelector(`meta[name="${SERVED_MARK}"]`) !== null,
        site: document.baseURI,
        device: deviceInAddress(),
      });
      [this.draft, this.device, this.results] = [draft, device, await this.backend.results()];
      const shared = takeSharedFragment();
      if (shared) return this.openLink(shared).finally(() => (this.isReady = true));
      if (!this.hasDraft) openOnLesson();
      const lesson = lessonInAddress();
      if (lesson) return this.enter(lesson).finally(() => (this.isReady = true));
      const id = resultInAddress() ?? unfinished?.id;
      await this.show(id).finally(() => (this.isReady = true));
      if (unfinished?.shouldResume && id === unfinished.id) this.phase = 'waiting';
    });
    if (this.isReady) await this.check();
  }

  async followAddress(): Promise<void> {
    const [shared, lesson] = [takeSharedFragment(), lessonInAddress()];
    if (this.phase === 'running') setResultInAddress(this.view?.id);
    else if (shared) await this.change(() => this.openLink(shared));
    else if (lesson) await this.attempt(() => this.enter(lesson));
    else if (resultInAddress() !== this.view?.id) await this.open(resultInAddress());
  }

  get hasDraft(): boolean {
    return this.draft.stages.length + this.draft.tasks.length > 0;
  }

  get isBusy(): boolean {
    return this.phase === 'running' || this.classroom?.work !== undefined;
  }

  showCut(cut: string): void {
    void this.backend.forgetRevision();
    this.view = this.classroom!.walk.cuts[cut]!.view;
  }

  /** Makes it the draft. Nothing runs or downloads until the user says so. */
  async openStudy(study: Study): Promise<void> {
    if (!this.mayReplaceDraft()) return;
    this.draft = study;
    await this.change(() => this.backend.startOver(study).then(() => this.show(undefined)));
  }

  /** Shows a result, or with no id the draft. */
  open(id?: string): Promise<void> {
    this.phase = 'idle';
    return this.attempt(() => this.show(id));
  }

  edit(draft: Study): Promise<void> {
    this.draft = draft;
    return this.change(() => this.backend.saveDraft(draft));
  }

  /** Sets the draft's limit to what fits a time in the user's words. */
  fitTo(asked: string): Promise<void> {
    return (this.fitting = this.seekLimit(asked));
  }

  private async seekLimit(asked: string): Promise<void> {
    const budget = (this.budget = { asked });
    try {
      const fit = await this.backend.fit(parseDuration(asked));
      if (this.budget !== budget) return;
      const isRefused = fit.fits === 'none';
      const edited = isRefused ? undefined : this.edit(withLimitsOf(this.draft, fit.study));
      this.budget = { asked, answer: describeFit(fit), isRefused };
      await edited;
    } catch (error) {
      if (this.budget === budget) this.budget = { asked, answer: messageOf(error), isRefused: true };
    }
  }

  startOver(): Promise<void> {
    this.draft = emptyStudy();
    return this.change(() => this.backend.startOver(this.draft));
  }

  async drop(dropped: DroppedFile[], need?: Need): Promise<void> {
    // A task whose source is gone has asked for a file. A JSON file may as well be a study, and has its button.
    const asking = this.draft.tasks.findIndex(({ name }) => name === this.preview?.remedy?.task);
    const isAnswer =
      !need && !this.classroom && asking >= 0 && dropped.length === 1 && !/\.json$/i.test(dropped[0]!.path);
    if (isAnswer) await this.chooseData(asking, this.preview?.remedy?.isForShots ? 'shotData' : 'data', dropped);
    else if (this.isBusy) this.messages = ['A run is in progress. Stop it, or drop the files when it has ended.'];
    else if (dropped.length === 0) this.messages = ['That holds no files.'];
    else await this.change(() => this.take(dropped, need));
  }

  async chooseData(task: number, field: 'data' | 'shotData' | 'questions', [file]: DroppedFile[]): Promise<void> {
    if (!file) return;
    const reference = unusedFileName(`./${baseName(file.path)}`, dataReferences(this.draft));
    await this.edit(changeTask(this.draft, task, { [field]: reference }));
    await this.drop([file], { reference, kind: 'file' });
  }

  /** The folder gets a reference of its own, so that the study and its result say what really ran. */
  async chooseBase({ model = '', adapter }: Remedy, files: DroppedFile[]): Promise<void> {
    if (files.length === 0) return;
    const reference = unusedName(`./${pathParts(files[0]!.path)[0]}`, folderReferences(this.draft));
    await this.edit(replaceBase(this.draft, model, reference, adapter));
    await this.drop(files, { reference, kind: 'folder' });
  }

  setToken(token: string): Promise<void> {
    return this.change(() => this.backend.setToken(token));
  }

  /** Grows the shown result's study, and runs it at once unless that takes a download or a mend. */
  async extend(grow: (study: Study) => Study): Promise<void> {
    if (!this.mayReplaceDraft()) return;
    await this.change(async () => {
      this.draft = grow(await this.backend.takeUp(this.view!.id));
      await this.backend.saveDraft(this.draft);
      await this.show(undefined);
      [this.isRunAsked, this.announced] = [true, 0];
    });
  }

  openExample(): Promise<void> {
    return this.change(async () => this.take(await exampleFiles()));
  }

  /** Takes up the shown result's study: to go on with its run, or to change it. */
  async takeUp(purpose: 'resume' | 'edit'): Promise<void> {
    if (!this.mayReplaceDraft()) return;
    await this.change(async () => {
      this.draft = await this.backend.takeUp(this.view!.id);
      this.phase = purpose === 'resume' ? 'waiting' : 'idle';
      if (purpose === 'edit') await this.show(undefined);
    });
  }

  /** For the panel that shows it, so that the device is not measured under a lesson or a result. */
  async askForecast(preview: Preview): Promise<void> {
    const forecast = await this.backend.forecast().catch(() => null);
    if (preview === this.preview && this.phase !== 'running') this.forecast = forecast;
  }

  /** A click on Run also ends the edit of a field, so it may come while that edit is being checked. */
  async runOnceChecked(): Promise<void> {
    const isSeeking = this.budget !== undefined && this.budget.answer === undefined;
    if (isSeeking) await this.fitting;
    if (isSeeking && this.budget?.isRefused) return;
    if (this.preview) return this.run();
    this.isRunAsked = true;
  }

  checkAgain(): Promise<void> {
    return this.change(async () => {});
  }

  async run(): Promise<void> {
    if (this.phase === 'running') return;
    [this.phase, this.forecast, this.budget] = ['running', undefined, undefined];
    await this.attempt(async () => {
      const onUpdate = proxy(({ view, progress }: { view: ResultView; progress?: Progress }): void => {
        // Updates travel apart from the run's end, and a late one must not replace it.
        if (this.phase !== 'running') return;
        this.progress = progress;
        this.present(view);
      });
      const { view, failure } = await this.backend.run(onUpdate).finally(() => (this.phase = 'idle'));
      this.present(view);
      this.messages = failure ? [failure] : [];
      this.results = await this.backend.results();
    });
    this.progress = undefined;
    await this.check();
  }

  stop(): Promise<void> {
    return this.backend.stop();
  }

  paste(text: string): Promise<void> {
    return this.attempt(async () => {
      this.present(await this.backend.paste(text));
      this.results = await this.backend.results();
    });
  }

  revise(revision: Revision): Promise<void> {
    return this.attempt(async () => void (this.view = await this.backend.revise(this.view!.id, revision)));
  }

  browse(query: ItemQuery): Promise<ItemPage> {
    return this.backend.browse(this.view!.id, query);
  }

  variants(): Promise<Variants[]> {
    return this.backend.variants(this.view!.id);
  }

  picture(image: { name: string; hash?: string }): Promise<Blob | undefined> {
    return this.backend.picture(image);
  }

  async link(of: 'study' | 'matrix'): Promise<string> {
    return (
      location.origin + location.pathname + (await this.backend.fragmentOf(of === 'matrix' ? this.view!.id : undefined))
    );
  }

  saveExport(name: TextExport): Promise<void> {
    const { id, report } = this.view!;
    return this.attempt(async () => saveFile(await this.backend.exportFile(id, name), titleOf(report.study), name));
  }

  saveStudy(): void {
    saveFile(new Blob([`${JSON.stringify(this.draft, null, 2)}\n`]), titleOf(this.draft), 'study.json');
  }

  deleteResult(id: string): Promise<void> {
    return this.attempt(async () => {
      await this.backend.deleteResult(id);
      this.results = await this.backend.results();
    });
  }

  /** In a lesson the draft is out of sight. */
  private mayReplaceDraft(): boolean {
    const losses = [this.classroom?.work && 'stop the lesson’s run', this.hasDraft && 'replace the study under edit'];
    const asked = losses.filter(Boolean).join(' and ');
    return !this.classroom || !asked || confirm(`This will ${asked}. Finished work and earlier results are kept.`);
  }

  private async take(dropped: DroppedFile[], need?: Need): Promise<void> {
    const isUnclear = this.classroom && this.hasDraft && checkpointsIn(dropped).length > 0;
    if (isUnclear && confirm('Start a new study with these files? Cancel adds them to the study under edit.')) {
      await this.backend.startOver(emptyStudy());
    }
    const { draft, notices, result, isImagesOnly } = await this.backend.drop(dropped, need);
    const isSameDraft = JSON.stringify(draft) === JSON.stringify(this.draft);
    [this.draft, this.messages] = [draft, notices];
    if (result) this.results = await this.backend.results();
    this.imageDrops++;
    if (isImagesOnly || (this.phase === 'waiting' && isSameDraft && !result)) return;
    // Predictions need no model, so there is nothing to wait for.
    this.isRunAsked = !isSameDraft && draft.stages.length > 0 && draft.stages.every(({ outputs }) => outputs);
    this.phase = 'idle';
    this.present(result);
  }

  private async openLink(fragment: string): Promise<void> {
    const { draft, result } = await this.backend.openLink(fragment);
    [this.draft, this.phase, this.results] = [draft, 'idle', await this.backend.results()];
    this.present(result);
  }

  private async enter({ lesson, step }: LessonPlace): Promise<void> {
    if (this.classroom?.walk.lesson !== lesson) {
      const classroom = await Classroom.open(lesson, this.backend, (work) => this.attempt(work));
      if (lessonInAddress()?.lesson !== lesson) return;
      this.classroom?.stop();
      [this.classroom, this.phase] = [classroom, 'idle'];
    }
    this.showCut(this.classroom.turnTo(step));
  }

  private async show(id: string | undefined): Promise<void> {
    if (this.classroom) this.results = await this.backend.results();
    this.present(id === undefined ? undefined : await this.backend.openResult(id));
  }

  private present(view: ResultView | undefined): void {
    this.classroom?.stop();
    [this.view, this.classroom] = [view, undefined];
    setResultInAddress(view?.id);
  }

  /** Does something that may alter what the draft needs, and checks the draft again. */
  private async change(work: () => Promise<void>): Promise<void> {
    [this.preview, this.forecast, this.budget] = [undefined, undefined, undefined];
    this.previews++;
    await this.attempt(work);
    await this.check();
  }

  /** A run that resumes unasked must know that every file is unchanged. Any other need not wait for all hashes. */
  private async check(isHasty = this.phase !== 'waiting'): Promise<void> {
    const turn = ++this.previews;
    const preview = await this.backend.preview(isHasty);
    if (turn !== this.previews) return;
    this.preview = preview;
    const [wasAsked, announced] = [this.isRunAsked, this.announced];
    [this.isRunAsked, this.announced] = [false, sum(preview.plan?.downloads.map(({ bytes }) => bytes) ?? [])];
    const isWanted = this.phase === 'waiting' ? preview.changed.length === 0 : wasAsked && this.announced <= announced;
    if (preview.plan && isWanted) await this.run();
    else if (preview.plan?.isUpperBound) void this.check(false);
  }

  private async attempt(work: () => Promise<void>): Promise<void> {
    this.messages = [];
    await work().catch((error: unknown) => (this.messages = [messageOf(error)]));
  }
}
