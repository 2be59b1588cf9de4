/** What the page asks of its worker about results: the earlier ones, and the one on show. */
import { blobFile } from '../data/files';
import { shortHash } from '../common/hash';
import type { TextExport } from '../report/exports/files';
import { importFiles } from '../imports/files';
import { reread } from '../imports/tables/tables';
import { matrixFragment } from '../report/exports/links';
import type { ResultView } from '../report/view';
import { cutWithId } from '../lessons/cuts';
import type { ItemPage, ItemQuery } from '../result/items/browse';
import { isScoredElsewhere, type Result } from '../result/result';
import type { Revision } from '../result/revision';
import { scorerVariants, type Variants } from '../result/variants';
import { isSame } from '../common/same';
import { listResults, type ResultSummary } from '../store/database';
import { findResult, forgetResult, keepResult, storedResult, summaryOf } from './archive';
import type { DraftFiles } from './draft';
import type { Lessons } from './lessons';
import type { Means } from './page-run';
import { Shown } from './shown';

export class Results {
  private shown?: Shown;
  private revisedRecording?: Shown;

  /** `onUnstored` is told of a result that is shown although it could not be stored. */
  constructor(
    private readonly means: Pick<Means, 'database' | 'workspace' | 'pictures'>,
    private readonly lessons: Lessons,
    private readonly onUnstored: () => void,
  ) {}

  list(): Promise<ResultSummary[]> {
    return listResults(this.means.database);
  }

  async view(id: string): Promise<ResultView> {
    return (await this.open(id)).view;
  }

  /** What the page knew of its files when it ran. */
  async filesOf(id: string): Promise<DraftFiles | undefined> {
    return (await summaryOf(this.means.database, id))?.files as DraftFiles | undefined;
  }

  async whole(id: string): Promise<Result> {
    return (await this.open(id)).result;
  }

  /**
   * Under an id of its own, so that it never replaces a result that was made here. One that was taken before opens as
   * the user has corrected it since. `file` spares writing it out again.
   */
  async take(result: Result, file?: Blob): Promise<ResultView> {
    const isMadeNow = isScoredElsewhere(result.provenance);
    const id = await shortHash({ ...result, savedAt: !isMadeNow && result.savedAt });
    const earlier = await findResult(this.means.database, id).catch(() => undefined);
    const { view } = (this.shown = new Shown(id, earlier ?? result));
    const given = isMadeNow || earlier ? undefined : file;
    await keepResult(this.means.database, view, earlier ?? result, { file: given }).catch(this.onUnstored);
    return view;
  }

  async paste(text: string): Promise<ResultView> {
    return this.take(await importFiles([blobFile('Pasted matrix', new Blob([text]))]));
  }

  async revise(id: string, revision: Revision): Promise<ResultView> {
    const { database, workspace } = this.means;
    const { result, shared } = await this.open(id);
    // The page knows a stage that is named by its path under the shortened one.
    const namesIn = ({ study }: Result): string[] => [...study.stages, ...study.tasks].map(({ name }) => name);
    const before = isSame(namesIn(result), namesIn(shared)) ? result : shared;
    const shown = (this.shown = new Shown(id, reread(before, revision)));
    if (cutWithId(id)) this.revisedRecording = shown;
    else await keepResult(database, shown.view, shown.result).catch(this.onUnstored);
    if (workspace.state.resultId === id && before === result) await workspace.save({ draft: shown.result.study });
    return shown.view;
  }

  /** A recording's revision lasts until the lesson shows something else. */
  forgetRevision(): void {
    if (this.shown === this.revisedRecording) this.shown = undefined;
  }

  /** For when what is stored may change. A recording stays as it is. */
  forgetShown(): void {
    if (this.shown && !cutWithId(this.shown.view.id)) this.shown = undefined;
  }

  async browse(id: string, query: ItemQuery): Promise<ItemPage> {
    return (await this.open(id)).browse(query);
  }

  async variants(id: string): Promise<Variants[]> {
    return scorerVariants(await this.whole(id));
  }

  async exportFile(id: string, name: TextExport): Promise<Blob> {
    return (await this.open(id)).file(name);
  }

  async fragmentOf(id: string): Promise<string> {
    return matrixFragment((await this.view(id)).report);
  }

  async picture({ name, hash }: { name: string; hash?: string }): Promise<Blob | undefined> {
    const { pictures, workspace } = this.means;
    const kept = hash === undefined ? undefined : await pictures.get(hash);
    const found = kept ?? (await this.lessons.image(name, this.shown?.result.study));
    if (found) return found;
    for (const { state, images } of workspace.atHand) {
      const isOwn = state.resultId === this.shown?.view.id;
      const image = hash === undefined ? isOwn && images.withId(name) : await images.withHash(name, hash);
      if (image) return image.file;
    }
    return undefined;
  }

  async delete(id: string): Promise<void> {
    const { database, workspace } = this.means;
    // First, since a full store takes no write.
    await forgetResult(database, id);
    if (this.shown?.view.id === id) this.shown = undefined;
    if (workspace.state.unfinished?.id === id) await workspace.save({ unfinished: undefined });
  }

  private async open(id: string): Promise<Shown> {
    if (this.shown?.view.id === id) return this.shown;
    const result = (await this.lessons.recorded(id)) ?? (await storedResult(this.means.database, id));
    return (this.shown = new Shown(id, result));
  }
}
