/** What the page asks of its worker about the study under edit. */
import { checkpointsIn, isNamedBy, sourceOf, type DroppedFile } from '../../data/drop';
import { isUrl } from '../../data/references';
import { messageOf } from '../../errors';
import { importFiles, reportFilesAmong } from '../../interchange/imports/files';
import { openFragment, studyFragment } from '../../interchange/links';
import type { ResultView } from '../../interchange/view';
import { isAnswered } from '../../run/outputs/joining';
import { withKind, type Kind } from '../../run/presets';
import { isScoredElsewhere } from '../../run/result';
import { shareableStudy } from '../../run/shareable';
import { isSame } from '../../same';
import { emptyStudy } from '../../study/edit';
import { dataReferences, folderReferences, type Study } from '../../study/study';
import { adopt } from './adoption';
import { draftOf, freshState, type Draft } from './draft';
import { DroppedImages, isImage } from './dropped-images';
import type { DraftSummary } from './earlier-drafts';
import { takeChoice, takeDrop } from './intake';
import type { Results } from './results';
import { imagesKey } from './stamps';
import type { Choice, Workspace } from './workspace';

/** What a drop was made on: the draft, one of its references, a result, or something that has no files of its own. */
export type DropTarget = 'draft' | 'nothing' | { need: Choice } | { result: string };

export interface DropOutcome {
  draft: Study;
  notices: string[];
  /** The result that the drop held. */
  result?: ResultView;
  /** The drop failed, or brought only what the result on show lacked, so that stays on show. */
  staysOnShow?: boolean;
  /** The drop brought predictions, which need no model and are scored at once. */
  shouldRun?: boolean;
  /** The study is not the one that the drop was made on. */
  isOtherStudy?: boolean;
}

export interface StudyLink {
  fragment: string;
  /** The addresses that lost a key or a password. */
  locked: string[];
}

export class Drafts {
  constructor(
    private readonly workspace: Workspace,
    private readonly results: Results,
  ) {}

  /** A correction of its result changes it too. */
  current(): Promise<Study> {
    return this.workspace.inTurn(async () => this.workspace.state.draft);
  }

  save(draft: Study): Promise<Study> {
    return this.changing(() => this.edit(draft));
  }

  changeKind(kind: Kind): Promise<Study> {
    return this.changing(() => {
      const { state } = this.workspace;
      if (!state.draft.transfer && !state.draft.setting) state.beforeKind = state.draft;
      this.edit(withKind(state.draft, kind, state.beforeKind));
    });
  }

  startOver(draft: Study): Promise<Study> {
    return this.changing(() => this.workspace.startOver(draft));
  }

  /** Makes the result's study the draft. */
  takeUp(id: string): Promise<Study> {
    return this.changing(() => this.adopt(id));
  }

  earlier(): Promise<DraftSummary[]> {
    return this.workspace.earlier.list();
  }

  takeUpEarlier(key: string): Promise<Study> {
    return this.changing(async () => this.workspace.switchTo(await this.workspace.earlier.take(key)));
  }

  deleteEarlier(key: string): Promise<void> {
    return this.workspace.inTurn(() => this.workspace.earlier.delete(key));
  }

  drop(dropped: DroppedFile[], target: DropTarget = 'draft'): Promise<DropOutcome> {
    const { workspace } = this;
    return workspace.inTurn(async () => {
      const before = workspace.current;
      const outcome = await this.take(dropped, target).catch((error: unknown): Omit<DropOutcome, 'draft'> => {
        workspace.switchTo(before);
        return { notices: [messageOf(error)], staysOnShow: true };
      });
      await workspace.save();
      return { ...outcome, draft: workspace.state.draft };
    });
  }

  async link(): Promise<StudyLink> {
    const { draft } = this.workspace.state;
    const shared = shareableStudy(draft);
    const addressesIn = (study: Study): string[] =>
      [
        ...folderReferences(study),
        ...dataReferences(study),
        ...study.tasks.flatMap(({ images }) => images ?? []),
      ].filter(isUrl);
    const locked = addressesIn(shared).filter((address) => !addressesIn(draft).includes(address));
    return { fragment: await studyFragment(shared), locked };
  }

  /** It only unpacks a study: nothing that the study names is looked at, and the draft stays. */
  async readLink(fragment: string): Promise<{ study: Study } | { view: ResultView }> {
    const held = await openFragment(fragment);
    return 'result' in held ? { view: await this.results.take(held.result) } : held;
  }

  private changing(change: () => unknown): Promise<Study> {
    return this.workspace.inTurn(async () => {
      await change();
      await this.workspace.save();
      return this.workspace.state.draft;
    });
  }

  private edit(draft: Study): void {
    const { state } = this.workspace;
    if (!isSame(draft, state.draft)) [state.resultId, state.unfinished, state.isImport] = [undefined, undefined, false];
    state.draft = draft;
  }

  private async adopt(id: string): Promise<void> {
    await adopt(this.workspace, id, await this.results.whole(id), await this.results.filesOf(id));
  }

  /** A project's logs and tables of scores are not what its drop is for. */
  private async reportIn(dropped: DroppedFile[], target: DropTarget): Promise<ResultView | undefined> {
    const shown =
      typeof target === 'object' && 'result' in target ? await this.results.whole(target.result) : undefined;
    const isOwn = shown ? !isScoredElsewhere(shown.provenance) : target === 'draft';
    const named = isOwn ? dataReferences(shown?.study ?? this.workspace.state.draft) : [];
    const isProject =
      checkpointsIn(dropped).length > 0 ||
      dropped.some(({ path }) => /study\.json5?$/i.test(path) || isNamedBy(named, path));
    const reports =
      isProject && dropped.length > 1
        ? []
        : await reportFilesAmong(dropped.filter((entry) => !isImage(entry)).map(sourceOf));
    if (reports.length === 0) return undefined;
    return this.results.take(await importFiles(reports, false), dropped.length === 1 ? dropped[0]!.file : undefined);
  }

  private async take(dropped: DroppedFile[], target: DropTarget): Promise<Omit<DropOutcome, 'draft'>> {
    const { workspace } = this;
    if (typeof target === 'object' && 'need' in target) {
      await takeChoice(workspace, dropped, target.need);
      return { notices: [] };
    }
    const images = dropped.filter(isImage);
    const result = images.length < dropped.length ? await this.reportIn(dropped, target) : undefined;
    if (result) return this.lend(images, result.id, { result });

    const underEdit = workspace.current;
    const id = typeof target === 'object' ? target.result : undefined;
    if (id && !isScoredElsewhere((await this.results.whole(id)).provenance)) await this.adopt(id);
    else if (id && images.length === dropped.length) return this.lend(images, id, { staysOnShow: true });
    else if (target !== 'draft') workspace.startOver(emptyStudy());

    const taker = workspace.current;
    const { draft: study } = taker.state;
    const notices = await takeDrop(workspace, dropped).finally(() => {
      if (!isSame(study, taker.state.draft)) [taker.state.resultId, taker.state.unfinished] = [undefined, undefined];
    });
    if (id && (await showsImages(workspace.current, id, images))) {
      // Looking at a result's images is no reason to leave the study under edit.
      workspace.switchTo(underEdit);
      return { notices, staysOnShow: true };
    }
    const { draft } = workspace.state;
    const isOtherStudy = !isSame(study, draft);
    return { notices, isOtherStudy, shouldRun: isAnswered(draft) && images.length < dropped.length };
  }

  /** Logs and predictions know their images only by name, so these are shown with that one result. */
  private lend(images: DroppedFile[], resultId: string, outcome: Partial<DropOutcome>): Omit<DropOutcome, 'draft'> {
    const state = { ...freshState(emptyStudy(), undefined), resultId };
    if (images.length > 0) this.workspace.earlier.hold({ ...draftOf(state), images: DroppedImages.of(images) });
    return { notices: [], ...outcome };
  }
}

/** Whether a drop left the result's study as it was, and brought images that the result shows. */
async function showsImages({ state }: Draft, id: string, images: readonly DroppedFile[]): Promise<boolean> {
  if (state.resultId !== id || images.length === 0) return false;
  const held = DroppedImages.of(images);
  const stamps = dataReferences(state.draft).flatMap((table) => state.expected.get(imagesKey(table)) ?? []);
  for (const { name, sha256 } of stamps) if (await held.withHash(name, sha256)) return true;
  return stamps.length === 0;
}
