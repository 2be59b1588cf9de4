/** What the page asks of its worker about the study under edit. */
import { checkpointsIn, type DroppedFile } from '../../data/drop';
import { messageOf } from '../../errors';
import { importFiles, reportFilesAmong } from '../../interchange/imports/files';
import { openFragment, studyFragment } from '../../interchange/links';
import type { ResultView } from '../../interchange/view';
import type { Study } from '../../study/study';
import { isImage } from './dropped-images';
import { sourceOf, takeChoice, takeDrop } from './intake';
import type { Results } from './results';
import { isSameStudy, type Need, type Workspace } from './workspace';

export interface DropOutcome {
  draft: Study;
  notices: string[];
  result?: ResultView;
  /** The drop brought only images, which the result on show may lack. */
  isImagesOnly?: boolean;
}

export class Drafts {
  constructor(
    private readonly workspace: Workspace,
    private readonly results: Results,
  ) {}

  save(draft: Study): Promise<void> {
    return this.workspace.save({ draft, unfinished: undefined });
  }

  async startOver(draft: Study): Promise<void> {
    this.workspace.startOver(draft);
    await this.workspace.save();
  }

  /** Makes the result's study the draft. */
  async takeUp(id: string): Promise<Study> {
    const { study, provenance } = await this.results.whole(id);
    await this.workspace.adopt(study, provenance);
    await this.workspace.save();
    return study;
  }

  /** `need` is given where the user chose the files for one reference. */
  async drop(dropped: DroppedFile[], need?: Need): Promise<DropOutcome> {
    const { workspace } = this;
    const before = workspace.state.draft;
    const outcome: Omit<DropOutcome, 'draft'> = { notices: [], isImagesOnly: dropped.every(isImage) };
    try {
      const isProject =
        need ||
        workspace.needs().length > 0 ||
        checkpointsIn(dropped).length > 0 ||
        dropped.some(({ path }) => /study\.json5?$/i.test(path));
      const reports = isProject && dropped.length > 1 ? [] : await reportFilesAmong(dropped.map(sourceOf));
      if (need) {
        await takeChoice(workspace, dropped, need);
      } else if (reports.length > 0) {
        outcome.result = await this.results.take(
          await importFiles(reports, false),
          dropped.length === 1 ? dropped[0]!.file : undefined,
        );
      } else {
        outcome.notices = await takeDrop(workspace, dropped);
      }
    } catch (error) {
      outcome.notices = [messageOf(error)];
    }
    await workspace.save(isSameStudy(before, workspace.state.draft) ? {} : { unfinished: undefined });
    return { ...outcome, draft: workspace.state.draft };
  }

  fragment(): Promise<string> {
    return studyFragment(this.workspace.state.draft);
  }

  /** It only unpacks a study: nothing that the study names is looked at, and the draft stays. */
  async readLink(fragment: string): Promise<{ study: Study } | { view: ResultView }> {
    const held = await openFragment(fragment);
    return 'result' in held ? { view: await this.results.take(held.result) } : held;
  }
}
