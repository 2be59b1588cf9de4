/** The worker's calls about a repair of the draft, which is then the study of the result to repair. */
import { messageOf } from '../common/errors';
import { sum } from '../common/numbers';
import { sourceOf, type DroppedFile } from '../data/drop';
import { blobFile, type SourceFile } from '../data/files';
import { baseName } from '../data/references';
import { repair, type Repair, type RepairProgress } from '../repair/repair';
import { figureRows } from '../repair/words';
import { bestOf, type Tried } from '../repair/workflow';
import { lineageOf } from '../repair/workshop';
import { downloadsOf } from '../run/downloads';
import { planRun } from '../run/plan';
import type { Platform } from '../run/platform';
import { provenanceOf } from '../run/result-of';
import { hasModel } from '../run/stages/source';
import { totalBytes, withCard } from '../saving/files';
import { readBlob, readState, writeState } from '../store/database';
import { unusedFileName, unusedName } from '../study/edit';
import { dataReferences, folderReferences, isPerplexity, type Study } from '../study/study';
import { addEvalFile } from '../tasks/checkup/eval-files';
import { paced } from './paced';
import type { PageDevices } from './page-devices';
import type { Alone, RunContext } from './page-run';
import { checked } from './preview';
import type { Results } from './results';
import { RunEntry } from './run-entry';
import { changedSince, stampsOf } from './stamps';
import type { Need } from './workspace';
import { zipOf } from './zip';

/** The name of the folder in the zip. */
const FOLDER = 'repaired';

/** They are stored when a repair begins, so that the same one goes on after a reload. */
export interface RepairChoices {
  stage: string;
  /** It takes the place of the study's own training file. */
  train?: { reference: string; hash: string };
  /** In seconds. */
  budget?: number;
}

export interface RepairCheck {
  needs: Need[];
  /** The training file that the fit will use. */
  train?: string;
  /** Whether the stage was taught plain text, which has no replies. */
  isText: boolean;
  fault?: string;
  downloadBytes?: number;
  /** References whose content is not what it was in the result. */
  changed?: string[];
}

export type Trial = Pick<Tried, 'kind' | 'kept' | 'undone'> & { name: string; isBest: boolean };

export type RepairUpdate = Omit<RepairProgress, 'tried'> & { trials: Trial[]; notices: string[] };

export interface RepairEnding extends Pick<Repair, 'outcome' | 'summary'>, Pick<RepairUpdate, 'trials' | 'notices'> {
  stage: string;
  /** The base, the fine-tune and the best candidate side by side. */
  table?: { heading: string[]; rows: string[][] };
  /** `id` is that of the stored result. */
  download?: { id: string; bytes: number; isAdapter: boolean; base?: string };
}

const choicesKey = (id: string): string => `repair of ${id}`;

function trialsOf(tried: readonly Tried[]): Trial[] {
  const best = bestOf(tried);
  return tried.map((one) => ({
    name: one.stage.name,
    kind: one.kind,
    kept: one.kept,
    undone: one.undone,
    isBest: one === best,
  }));
}

function tableOf({ confirmed, result }: Repair): RepairEnding['table'] {
  if (!confirmed) return undefined;
  const [base, tuned] = result!.study.stages.map(({ name }) => name);
  const heading = ['Task', 'Items', base!, tuned!, confirmed.name, 'Share'];
  return { heading, rows: figureRows(confirmed) };
}

export class Repairs {
  /** The files of this tab's repairs, by the id of their result. They compute their bytes only when they are read. */
  private readonly saved = new Map<string, Map<string, SourceFile>>();

  constructor(
    private readonly context: Omit<RunContext, 'signal'>,
    private readonly results: Results,
    private readonly devices: PageDevices,
    private readonly alone: Alone,
  ) {}

  /** The choices of the last repair of this result, less a training file that has been freed since. */
  async lastChoices(id: string): Promise<RepairChoices | undefined> {
    const { database, workspace } = this.context;
    const choices = await readState<RepairChoices>(database, choicesKey(id));
    const isLost = choices?.train && !(await workspace.hasDataSet(choices.train.hash));
    return isLost ? { ...choices, train: undefined } : choices;
  }

  /** A file that cannot be learned from is refused here, and not once the repair has started. */
  async takeTrainingFile(dropped: DroppedFile): Promise<RepairChoices['train']> {
    const { workspace } = this.context;
    const [{ draft }, file] = [workspace.state, sourceOf(dropped)];
    const reference = unusedFileName(`./${baseName(dropped.path)}`, dataReferences(draft));
    await addEvalFile(draft, file, reference);
    await workspace.keepDataSet(file);
    return { reference, hash: await file.sha256() };
  }

  async check(choices: RepairChoices): Promise<RepairCheck> {
    const { workspace, platform } = this.context;
    await workspace.forgetLostData();
    const study = this.studyFor(choices);
    const used = [...folderReferences(study), ...dataReferences(study)];
    const needs = workspace.needs().filter(({ reference }) => used.includes(reference));
    const taught = study.tasks.filter(({ name }) => study.stages.at(-1)!.learned.includes(name));
    const known = { needs, train: this.trainingFile(choices), isText: taught.some(isPerplexity) };
    if (needs.length > 0) return known;
    try {
      const plan = await planRun(study, platform, { defersHashing: true });
      // A repair needs the weights even where all scores are stored.
      const missing = (await Promise.all(plan.stages.filter(hasModel).map(downloadsOf))).flat();
      const downloadBytes = sum([...new Map(missing.map(({ file, bytes }) => [file.label, bytes])).values()]);
      const now = stampsOf({ study: plan.study, tasks: plan.tasks, provenance: provenanceOf(plan) });
      return { ...known, downloadBytes, changed: changedSince(workspace.state.expected, now) };
    } catch (error) {
      workspace.forgetOpened();
      return { ...known, fault: messageOf(error) };
    }
  }

  /** `id` is that of the result to repair. */
  run(id: string, choices: RepairChoices, onUpdate: (update: RepairUpdate) => void): Promise<RepairEnding> {
    const { workspace, database, forecaster } = this.context;
    const { stage, budget } = choices;
    const [notices, show] = [new Set<string>(), paced(onUpdate)];
    const work = async (signal: AbortSignal): Promise<RepairEnding> => {
      // Without them, a reload only asks for the choices again.
      await writeState(database, choicesKey(id), choices).catch(() => undefined);
      workspace.forgetOpened();
      const study = checked(workspace.state.draft);
      const own = await repair(study, this.platformFor(choices), {
        stage,
        train: this.trainingFile(choices),
        out: unusedName(`./${FOLDER}`, folderReferences(study)),
        budget: budget ? { seconds: budget, forecaster } : undefined,
        signal,
        onProgress: ({ tried, ...progress }) => show({ ...progress, trials: trialsOf(tried), notices: [...notices] }),
        onNotice: (notice) => void notices.add(notice),
      }).finally(show.cancel);
      const { outcome, summary, tried } = own;
      const [table, download] = [tableOf(own), await this.keep(own)];
      return { stage, outcome, summary, trials: trialsOf(tried), notices: [...notices], table, download };
    };
    return this.alone(({ signal }) => workspace.inTurn(() => work(signal)), this.measure(choices));
  }

  zip(id: string, onShare: (share: number) => void): Promise<Blob> {
    const show = paced(onShare);
    return zipOf(FOLDER, this.saved.get(id)!, show).finally(show.cancel);
  }

  /** The same repair gives the same result, which is stored only once. */
  private async keep({ saved, result }: Repair): Promise<RepairEnding['download']> {
    if (!saved) return undefined;
    const { study } = result!;
    const named = { ...result!, study: { ...study, title: study.title && `${study.title}, repaired` } };
    const id = await new RunEntry(this.context.archive).idFor(named);
    await this.results.replace(id, named);
    const files = await withCard(saved.folder, saved.card);
    this.saved.set(id, files);
    return { id, bytes: totalBytes(files), isAdapter: saved.isAdapter, base: saved.base };
  }

  /** Nothing can be measured during the repair, so what its forecasts need is measured before it. */
  private async measure(choices: RepairChoices): Promise<void> {
    const { forecaster, platform } = this.context;
    await this.devices.rank(forecaster);
    if (choices.budget) await forecaster.profile(await planRun(this.studyFor(choices), platform));
  }

  /** The draft with only the stages that lead to the chosen one. */
  private studyFor({ stage }: RepairChoices): Study {
    const { draft } = this.context.workspace.state;
    const { base, earlier, tuned } = lineageOf(draft, stage);
    return { ...draft, roundingControl: undefined, similarity: undefined, stages: [base, ...earlier, tuned] };
  }

  private trainingFile(choices: RepairChoices): string | undefined {
    const { stages, tasks } = this.studyFor(choices);
    const own = tasks.findLast(({ name, trainData }) => trainData && stages.at(-1)!.learned.includes(name));
    return choices.train?.reference ?? own?.trainData;
  }

  /** A training file that was chosen for the repair is no part of the study. */
  private platformFor({ train }: RepairChoices): Platform {
    const { platform, database } = this.context;
    const { sources } = platform;
    async function file(reference: string): Promise<SourceFile> {
      const blob = reference === train?.reference && (await readBlob(database, 'datasets', train.hash));
      return blob ? blobFile(reference, blob) : sources.file(reference);
    }
    return { ...platform, sources: { ...sources, file } };
  }
}
