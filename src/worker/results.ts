/** The worker's calls about results: the stored ones, and the one that is showing. */
import { blobFile } from '../data/files';
import { isUrl } from '../data/references';
import { shortHash } from '../common/hash';
import { TEXT_EXPORTS, type TextExport } from '../report/exports/files';
import { importFiles } from '../imports/files';
import { reread } from '../imports/tables/tables';
import { matrixFragment } from '../report/exports/links';
import type { ResultView } from '../report/view';
import { cutWithId } from '../lessons/cuts';
import type { LessonName } from '../lessons/names';
import { browseItems, type ItemPage, type ItemQuery } from '../result/items/browse';
import { lostWords, type LostWord } from '../result/items/words';
import { isScoredElsewhere, type Result } from '../result/result';
import type { Revision } from '../result/revision';
import { itemScores } from '../result/scores';
import { scorerVariants, type Variants } from '../result/variants';
import { isSame } from '../common/same';
import { listResults, readState, type ResultSummary } from '../store/database';
import { dataReferences } from '../study/study';
import { shownOf, summaryOf, type Shown } from './archive';
import type { DraftFiles } from './draft';
import { runKey, type Lessons } from './lessons';
import type { RunContext } from './page-run';
import { imagesKey, stampsOf } from './stamps';

export class Results {
  /** The result that is showing is kept, so that browsing and exporting do not read and score it again. */
  private shown?: Shown;
  private revisedRecording?: Shown;

  /** `onUnstored` is called for a result that is shown although it could not be stored. */
  constructor(
    private readonly context: Pick<RunContext, 'database' | 'archive' | 'workspace' | 'pictures'>,
    private readonly lessons: Lessons,
    private readonly onUnstored: () => void,
  ) {}

  list(): Promise<ResultSummary[]> {
    return listResults(this.context.database);
  }

  async view(id: string): Promise<ResultView> {
    return (await this.open(id)).view;
  }

  async unfinishedRun(lesson: LessonName): Promise<ResultView | undefined> {
    const { database } = this.context;
    const id = await readState<string>(database, runKey(lesson));
    const summary = id === undefined ? undefined : await summaryOf(database, id);
    return summary?.isComplete === false ? this.view(summary.id) : undefined;
  }

  async whole(id: string): Promise<Result> {
    return (await this.open(id)).result;
  }

  /** Makes the result's study the draft, with those of its files that this tab or the database still has. */
  async openStudyOf(id: string): Promise<void> {
    const { database, workspace } = this.context;
    const [result, { atHand }] = [await this.whole(id), workspace];
    const files = (await summaryOf(database, id))?.files as DraftFiles | undefined;
    const own = atHand.find(({ state }) => state.resultId === id && isSame(state.draft, result.study));
    const expected = stampsOf(result);
    // A result from elsewhere may try the served files, since their hashes will show any difference.
    const { data, ...known } = files ?? { usesServedFiles: true, data: new Map<string, string>() };
    if (own) workspace.switchTo(own);
    else workspace.startOver(result.study);
    const state = Object.assign(workspace.state, own ? {} : known, { expected, resultId: id });
    await workspace.bindByContent(atHand.flatMap(({ folders }) => [...folders.values()]));
    for (const reference of dataReferences(result.study)) {
      // An address that this page fetched itself is fetched again. A shared one may lack its key, so a copy is used.
      const isFetched = isUrl(reference) && files && !data.has(reference);
      const hash = expected.get(reference)?.[0]?.sha256 ?? data.get(reference);
      if (hash && !isFetched && !workspace.isServed(reference) && (await workspace.hasDataSet(hash)))
        state.data.set(reference, hash);
      const stamps = expected.get(imagesKey(reference));
      if (stamps)
        for (const { images } of atHand) if (await workspace.images.copyTable(images, reference, stamps)) break;
    }
  }

  /**
   * Stores an imported result under an id of its own, so that it never replaces one that was made here. If it was
   * imported before, it opens with the user's corrections. `file` is its JSON, where the caller has that already.
   */
  async take(result: Result, file?: Blob): Promise<ResultView> {
    const isMadeNow = isScoredElsewhere(result.provenance);
    const id = await shortHash({ ...result, savedAt: !isMadeNow && result.savedAt });
    const earlier = await this.context.archive.read(id).catch(() => undefined);
    const { view } = (this.shown = shownOf(id, earlier ?? result));
    const given = isMadeNow || earlier ? undefined : file;
    await this.context.archive.keep(view, earlier ?? result, { file: given }).catch(this.onUnstored);
    return view;
  }

  /** Stores a result that has grown under the id that it had. */
  async replace(id: string, result: Result): Promise<ResultView> {
    const { view } = (this.shown = shownOf(id, result));
    await this.context.archive.keep(view, result).catch(this.onUnstored);
    return view;
  }

  async paste(text: string): Promise<ResultView> {
    return this.take(await importFiles([blobFile('Pasted matrix', new Blob([text]))]));
  }

  async revise(id: string, revision: Revision): Promise<ResultView> {
    const { archive, workspace } = this.context;
    const { result, shared } = await this.open(id);
    // A name that is a path is shortened for showing, and the revision uses the names that were shown.
    const namesIn = ({ study }: Result): string[] => [...study.stages, ...study.tasks].map(({ name }) => name);
    const before = isSame(namesIn(result), namesIn(shared)) ? result : shared;
    const shown = (this.shown = shownOf(id, reread(before, revision)));
    if (cutWithId(id)) this.revisedRecording = shown;
    else await archive.keep(shown.view, shown.result).catch(this.onUnstored);
    if (workspace.state.resultId === id && before === result) await workspace.save({ draft: shown.result.study });
    return shown.view;
  }

  /** A revision of a lesson's recording is not stored, and lasts until the lesson shows something else. */
  forgetRevision(): void {
    if (this.shown === this.revisedRecording) this.shown = undefined;
  }

  /** Called before the stored results may change. A lesson's recording never does. */
  forgetShown(): void {
    if (this.shown && !cutWithId(this.shown.view.id)) this.shown = undefined;
  }

  async browse(id: string, query: ItemQuery): Promise<ItemPage> {
    const shown = await this.open(id);
    const ofTask = (shown.scores ??= itemScores(shown.result)).map((row) => row[query.task]!);
    return browseItems(shown.result, ofTask, query);
  }

  async lostWords(id: string, query: ItemQuery): Promise<LostWord[]> {
    return lostWords(await this.whole(id), query);
  }

  async variants(id: string): Promise<Variants[]> {
    return scorerVariants(await this.whole(id));
  }

  async exportFile(id: string, name: TextExport): Promise<Blob> {
    const { shared, view } = await this.open(id);
    return new Blob([TEXT_EXPORTS[name](shared, view.report)]);
  }

  async fragmentOf(id: string): Promise<string> {
    return matrixFragment((await this.view(id)).report);
  }

  async picture(id: string, { name, hash }: { name: string; hash?: string }): Promise<Blob | undefined> {
    const { pictures, workspace } = this.context;
    const kept = hash === undefined ? undefined : await pictures.get(hash);
    const found = kept ?? (await this.lessons.image(name, (await this.whole(id)).study));
    if (found) return found;
    for (const { state, images } of workspace.atHand) {
      const isOwn = state.resultId === id;
      const image = hash === undefined ? isOwn && images.withId(name) : await images.withHash(name, hash);
      if (image) return image.file;
    }
    return undefined;
  }

  async delete(id: string): Promise<void> {
    const { archive, workspace } = this.context;
    // The deletion comes first, since a full store accepts no write.
    await archive.forget(id);
    if (this.shown?.view.id === id) this.shown = undefined;
    if (workspace.state.unfinished?.id === id) await workspace.save({ unfinished: undefined });
  }

  private async open(id: string): Promise<Shown> {
    if (this.shown?.view.id === id) return this.shown;
    const result = (await this.lessons.recorded(id)) ?? (await this.context.archive.read(id));
    return (this.shown = shownOf(id, result));
  }
}
