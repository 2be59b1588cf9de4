/**
 * Decides which study a drop belongs to: the draft, the study of the result that is showing, or else a new study.
 * `intake.ts` then takes the drop into that study.
 */
import { checkpointsIn, isNamedBy, sourceOf, type DroppedFile } from '../../data/drop';
import { isArrow } from '../../data/tables/formats';
import { importFiles, reportFilesAmong } from '../../imports/files';
import type { ResultView } from '../../report/view';
import { isAllOutputs, isAnswered } from '../../tasks/outputs/joining';
import { isScoredElsewhere } from '../../result/result';
import { isSame } from '../../common/same';
import { emptyStudy } from '../../study/edit';
import { dataReferences, type Study } from '../../study/study';
import { newDraft, type DraftState } from '../draft';
import type { Results } from '../results';
import { imagesKey } from '../stamps';
import type { Choice, Workspace } from '../workspace';
import { DroppedImages, isImage } from './dropped-images';
import { takeChoice, takeDrop } from './intake';

/** What a drop was made on: the draft, a page with no files of its own, one reference of the draft, or a result. */
export type DropTarget = 'draft' | 'nothing' | { need: Choice } | { result: string };

export interface DropEffect {
  notices: string[];
  /** The result that the drop held. */
  result?: ResultView;
  /** The page stays as it is, since the drop failed or brought only images for the result that is showing. */
  keepsPage?: boolean;
  /** The drop brought predictions, which need no model and are scored at once. */
  shouldRun?: boolean;
  /** The study is not the one that the drop was made on. */
  isOtherStudy?: boolean;
}

/** Imports the drop's results, logs or tables of scores, unless they merely lie in a project's folder. */
async function reportIn(results: Results, dropped: DroppedFile[], study?: Study): Promise<ResultView | undefined> {
  const named = study ? dataReferences(study) : [];
  const isProject =
    checkpointsIn(dropped).length > 0 ||
    dropped.some(({ path }) => isArrow(path)) ||
    dropped.some(({ path }) => /study\.json5?$/i.test(path) || isNamedBy(named, path));
  const reports = isProject && dropped.length > 1 ? [] : await reportFilesAmong(dropped.map(sourceOf));
  if (reports.length === 0) return undefined;
  return results.take(await importFiles(reports, false), dropped.length === 1 ? dropped[0]!.file : undefined);
}

/** Whether a drop brought images that the result of this draft shows. */
async function bringsImages({ draft, expected }: DraftState, dropped: readonly DroppedFile[]): Promise<boolean> {
  const held = new DroppedImages(dropped.filter(isImage));
  if (held.isEmpty) return false;
  const stamps = dataReferences(draft).flatMap((table) => expected.get(imagesKey(table)) ?? []);
  for (const { name, sha256 } of stamps) if (await held.withHash(name, sha256)) return true;
  return stamps.length === 0 && (isAllOutputs(draft) || dropped.every(isImage));
}

export async function routeDrop(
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

  const study = target === 'draft' ? underEdit.state.draft : ofResult;
  const result = isImagesOnly ? undefined : await reportIn(results, dropped, study);
  const resultId = result?.id ?? (isImagesOnly && !ofResult ? id : undefined);
  if (resultId) {
    // Logs know their images only by name, so these images are shown with that one result.
    const holder = newDraft(emptyStudy(), undefined);
    holder.state.resultId = resultId;
    holder.images.add(images);
    if (images.length > 0) workspace.hold(holder);
    return { notices: [], result, keepsPage: !result };
  }
  if (ofResult) await results.openStudyOf(id!);
  else if (target !== 'draft') workspace.startOver(emptyStudy());

  const { state } = workspace;
  const before = state.draft;
  const notices = await takeDrop(workspace, dropped).finally(() => {
    if (!isSame(before, state.draft)) [state.resultId, state.unfinished] = [undefined, undefined];
  });
  if (ofResult && workspace.state.resultId === id && (await bringsImages(workspace.state, dropped))) {
    // Looking at a result's images is no reason to leave the study under edit.
    workspace.switchTo(underEdit);
    return { notices, keepsPage: true };
  }
  const { draft } = workspace.state;
  return { notices, isOtherStudy: !isSame(before, draft), shouldRun: isAnswered(draft) && !isImagesOnly };
}
