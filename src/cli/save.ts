/** `ebbline save` */
import { homedir } from 'node:os';
import { basename, join, resolve } from 'node:path';
import { InputError, isInputError, located } from '../common/errors';
import { sum } from '../common/numbers';
import { size } from '../common/words';
import { asOnDisk } from '../data/disk-node';
import { hubReference, isUrl, lessonPath } from '../data/references';
import { reportOf } from '../report/report-of';
import type { Report } from '../report/report';
import { checkStoredCopies, downloadsOf } from '../run/downloads';
import { planRun } from '../run/plan';
import type { Platform } from '../run/platform';
import { resultOf } from '../run/result-of';
import { deployedTemplates } from '../run/stages/prompting';
import { hasWeights, type OpenStage, type WeightsStage } from '../run/stages/source';
import { openStages } from '../run/stages/stages';
import { modelCard } from '../saving/card';
import { checkpointUnder } from '../saving/complete';
import { howMadeOf } from '../saving/how-made';
import { baseOf, savedForm } from '../saving/saved-form';
import { parentOf, partsOf } from '../study/sequences';
import { positionOf, type Study } from '../study/study';
import type { StudyFile } from './inputs';
import { nodePlatform, SITE } from './node-platform';
import { checkOutFolder, writeFolder } from './out-folder';
import { say } from './output';
import { ProgressBar } from './progress-bar';
import type { FolderOptions } from './training-folder';

export interface SaveCommandOptions extends FolderOptions {
  out: string;
  cache: string;
  whole?: boolean;
  float32?: boolean;
  /** In bytes. */
  shardSize?: number;
}

/** A saved adapter may be opened from any folder, so it names a local base by its whole path. `root` is the study's. */
export async function baseOnDisk(stage: WeightsStage, root: string): Promise<string> {
  const base = baseOf(stage);
  if (isUrl(base) || hubReference(base)) return base;
  const inLessons = lessonPath(base);
  return asOnDisk(inLessons ? join(SITE, 'lessons', inLessons) : resolve(root, base.replace(/^~(?=\/)/, homedir())));
}

/** Empties the stages that this one does not come from, and those on servers, so that none is opened or hashed. */
function onlyAncestors(study: Study, position: number): Study {
  const needed = new Set([position]);
  for (const stage of needed) {
    for (const other of [parentOf(study.stages, stage) ?? 0, ...partsOf(study.stages, stage)]) needed.add(other);
  }
  const stages = study.stages.map((stage, place) => {
    const { name, after, learned, endpoint, outputs } = stage;
    return outputs || (needed.has(place) && !endpoint) ? stage : { name, after, learned, outputs: {} };
  });
  return { ...study, stages };
}

async function openStage(study: Study, position: number, { sources, folders }: Platform): Promise<WeightsStage> {
  const openings = openStages(study, sources, folders!);
  const damaged: OpenStage = { kind: 'damaged', fault: '' };
  const all = await Promise.all(openings.map((opening) => opening.catch(() => damaged)));
  const stage = await openings[position]!;
  if (!hasWeights(stage)) {
    const cause = stage.kind === 'export' ? 'is an ONNX export' : 'has no weights on this machine';
    throw new InputError(`Stage "${study.stages[position]!.name}" ${cause}. Name a checkpoint, an adapter or a merge.`);
  }
  return { ...stage, checkpoint: { ...stage.checkpoint, chatTemplate: deployedTemplates(study, all)[position] } };
}

/** Nothing runs, so no model is too large. A task that cannot be opened costs the card its scores, and no more. */
async function storedReport(study: Study, platform: Platform): Promise<Report | undefined> {
  try {
    return reportOf(resultOf(await planRun(study, { ...platform, capacityOf: async () => ({ bytes: Infinity }) })));
  } catch (error) {
    if (!isInputError(error)) throw error;
    return void say('warning', `The stored scores could not be looked up. ${error.message}`);
  }
}

export async function saveCommand(file: StudyFile, name: string, options: SaveCommandOptions): Promise<void> {
  const { out, cache, whole: isWhole, float32: isFloat32, shardSize: shardBytes } = options;
  const position = positionOf(name, 'stage', file.study.stages);
  await checkOutFolder(out);
  const study = onlyAncestors(file.study, position);
  const platform = { ...(await nodePlatform({ folder: file.root, cache })), folders: new Map() };
  const stage = await openStage(study, position, platform);
  const origin = await baseOnDisk(stage, file.root);
  const saved = await located(`Stage "${name}"`, () =>
    savedForm(stage, { isWhole, isFloat32, shardBytes, base: origin }),
  );
  const { isAdapter, roundedTo, folder } = saved;

  const bar = new ProgressBar(process.stderr);
  // An adapter needs none of its base's weights.
  const isNeeded = ({ file }: { file: unknown }): boolean =>
    !isAdapter || !checkpointUnder(stage).own.files.some((entry) => entry.file === file);
  const missing = sum((await downloadsOf(stage)).filter(isNeeded).map(({ bytes }) => bytes));
  if (missing > 0) bar.say(`To download: ${size(missing)}.`);
  bar.flash('Checking the checkpoints, and looking for their scores…');
  const report = await checkStoredCopies(stage.checkpoint.files.filter(isNeeded))
    .then(() => storedReport(study, platform))
    .finally(() => bar.clear());

  const isScored = report?.scores[position]!.some((score) => score !== null) ?? false;
  const rounding = roundedTo && `Its weights were computed in float32, and rounded to ${roundedTo}.`;
  const card = modelCard({
    name: basename(resolve(out)),
    base: origin,
    isAdapter,
    howMade: [
      ...howMadeOf(stage, name),
      ...(rounding ? [rounding + (isScored ? ' The scores are from before that.' : '')] : []),
    ],
    report: isScored ? report : undefined,
    stages: [...new Set([0, position])],
  });
  await writeFolder(out, folder, card, (share) => {
    bar.clear();
    bar.flash(`Writing ${Math.floor(share * 100)}%`);
  }).finally(() => bar.clear());

  bar.say(`Saved "${name}" to ${out}, as ${isAdapter ? `a PEFT adapter on ${origin}` : 'a whole transformers model'}.`);
  if (rounding) say('note', `${rounding} That can move a score a little. Give --float32 to round nothing.`);
  if (!isScored) {
    say(
      'note',
      `The cache has no score of "${name}", so the card has none. Run the study with the same options first.`,
    );
  }
}
