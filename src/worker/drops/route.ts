/** Which study a drop belongs to. `draft.ts` has the rule, and `intake.ts` does the rest. */
import { checkpointsIn, isNamedBy, sourceOf, type DroppedFile } from '../../data/drop';
import { messageOf } from '../../common/errors';
import { importFiles, reportFilesAmong } from '../../imports/files';
import type { ResultView } from '../../report/view';
import { isAllOutputs, isAnswered } from '../../tasks/outputs/joining';
import { isScoredElsewhere } from '../../result/result';
import { isSame } from '../../common/same';
import { emptyStudy } from '../../study/edit';
import { dataReferences, type Study } from '../../study/study';
import { adopt } from './adoption';
import { draftOf, freshState, type DraftState } from '../draft';
import { DroppedImages, isImage } from './dropped-images';
import { takeChoice, takeDrop } from './intake';
import type { Results } from '../results';
import { imagesKey } from '../stamps';
import type { Choice, Workspace } from '../workspace';

/** What a drop was made on: the draft, one of its references, a result, or something that has no files of its own. */
export type DropTarget = 'draft' | 'nothing' | { need: Choice } | { result: string };

export interface DropEffect {
  notices: string[];
  /** The result that the drop held. */
  result?: ResultView;
  /** The drop failed, or brought only what the result on show lacked, so that stays on show. */
  keepsPage?: boolean;
  /** The drop brought predictions, which need no model and are scored at once. */
  shouldRun?: boolean;
  /** The study is not the one that the drop was made on. */
  isOtherStudy?: boolean;
}

/** A project's logs and tables of scores are not what its drop is for. `study` is the one that the drop was made on. */
async function reportIn(results: Results, dropped: DroppedFile[], study?: Study): Promise<ResultView | undefined> {
  const named = study ? dataReferences(study) : [];
  const isProject =
    checkpointsIn(dropped).length > 0 ||
    dropped.some(({ path }) => /study\.json5?$/i.test(path) || isNamedBy(named, path));
  const reports = isProject && dropped.length > 1 ? [] : await reportFilesAmong(dropped.map(sourceOf));
  if (reports.length === 0) return undefined;
  return results.take(await importFiles(reports, false), dropped.length === 1 ? dropped[0]!.file : undefined);
}

/** Logs know their images only by name, so these are shown with that one result. */
function lend(workspace: Workspace, resultId: string, images: readonly DroppedFile[]): void {
  const state = { ...freshState(emptyStudy(), undefined), resultId };
  if (images.length > 0) workspace.earlier.hold({ ...draftOf(state), images: DroppedImages.of(images) });
}

/** Whether a drop brought images that the result of this draft shows. */
async function bringsImages({ draft, expected }: DraftState, dropped: readonly DroppedFile[]): Promise<boolean> {
  const held = DroppedImages.of(dropped.filter(isImage));
  if (held.isEmpty) return false;
  const stamps = dataReferences(draft).flatMap((table) => expected.get(imagesKey(table)) ?? []);
  for (const { name, sha256 } of stamps) if (await held.withHash(name, sha256)) return true;
  return stamps.length === 0 && (isAllOutputs(draft) || dropped.every(isImage));
}

async function giveToDraft(workspace: Workspace, dropped: DroppedFile[]): Promise<DropEffect> {
  const { state } = workspace;
  const before = state.draft;
  const notices = await takeDrop(workspace, dropped).finally(() => {
    if (!isSame(before, state.draft)) [state.resultId, state.unfinished] = [undefined, undefined];
  });
  const { draft } = workspace.state;
  return { notices, isOtherStudy: !isSame(before, draft), shouldRun: isAnswered(draft) && !dropped.every(isImage) };
}

async function route(
  workspace: Workspace,
  results: Results,
  dropped: DroppedFile[],
  target: DropTarget,
): Promise<DropEffect> {
  if (typeof target === 'object' && 'need' in target) {
    await takeChoice(workspace, dropped, target.need);
    return { notices: [] };
  }
  const [underEdit, images] = [workspace.current, dropped.filter(isImage)];
  const id = typeof target === 'object' ? target.result : undefined;
  const shown = id === undefined ? undefined : await results.whole(id);
  const ofResult = shown && !isScoredElsewhere(shown.provenance) ? shown.study : undefined;
  const isImagesOnly = images.length === dropped.length;

  const result = isImagesOnly
    ? undefined
    : await reportIn(results, dropped, target === 'draft' ? underEdit.state.draft : ofResult);
  const borrower = result?.id ?? (isImagesOnly && !ofResult ? id : undefined);
  if (borrower) {
    lend(workspace, borrower, images);
    return { notices: [], result, keepsPage: !result };
  }
  if (ofResult) await adopt(workspace, results, id!);
  else if (target !== 'draft') workspace.startOver(emptyStudy());
  const effect = await giveToDraft(workspace, dropped);
  if (!ofResult || workspace.state.resultId !== id || !(await bringsImages(workspace.state, dropped))) return effect;
  // Looking at a result's images is no reason to leave the study under edit.
  workspace.switchTo(underEdit);
  return { notices: effect.notices, keepsPage: true };
}

/** A drop that is refused leaves the study under edit in its place. */
export async function routeDrop(
  workspace: Workspace,
  results: Results,
  dropped: DroppedFile[],
  target: DropTarget,
): Promise<DropEffect> {
  const underEdit = workspace.current;
  try {
    return await route(workspace, results, dropped, target);
  } catch (error) {
    workspace.switchTo(underEdit);
    return { notices: [messageOf(error)], keepsPage: true };
  }
}
