/** What a reader must know before trusting a report. Each function is one check, and yields a sentence if it fails. */
import { BENCHMARKS } from '../benchmarks/benchmarks';
import { groupBy } from '../common/groups';
import { mean, range, sum } from '../common/numbers';
import { count, languageName, list, quotedList } from '../common/words';
import { averageAt, forgettingByStage, type Forgetting } from '../metrics/continual';
import { tasksIn } from '../metrics/transfer';
import { DEVICE_NAMES } from '../requests/engine';
import type { Provenance, Result, StageProvenance } from '../result/result';
import { failuresOf, isThoughtCut, THOUGHT_CUT } from '../result/scores';
import { AGREEMENT, vqaScorer } from '../scoring/vqa';
import { ggufTypeIn } from '../study/exported';
import { isBundled, isLowerBetter, isPerplexity, languageOf, startsInMidTraining, type Study } from '../study/study';
import {
  distinctSetups,
  hasMetrics,
  matrixOf,
  setupDifferences,
  stageName,
  taskNames,
  tasksWhere,
  type Report,
} from './report';
import { formatValue } from './wording';

/** The parts of a result that a run has before it ends. */
export type Scored = Pick<Result, 'study' | 'provenance' | 'responses'> & { tasks: Readonly<Result['tasks']> };

const MOST_NAMED = 5;
/** On Flickr30k, CIDEr's word weights add 2 points if they come from 100 images, and 1 point from 200. */
const ENOUGH_IMAGES = 200;

/** `forgetting` is F_t by stage, where it is valid. The checks of items and of missing scores wait for the run's end. */
export function warningsOf(
  result: Scored,
  report: Report,
  forgetting: readonly (Forgetting | undefined)[],
): Pick<Report, 'gaps' | 'warnings'> {
  const [{ study, provenance }, { isRunning }] = [result, report];
  const cuts = isRunning ? [] : [...truncations(result)];
  const gaps = [provenance, ...provenance.tasks].flatMap((own) => own.gaps ?? []);
  gaps.push(...failedItems(result), ...cutThoughts(result), ...cuts.flatMap(({ gap }) => gap ?? []));
  const warnings = [
    ...provenanceWarnings(study, provenance),
    ...(isRunning ? [] : itemWarnings(result, report)),
    ...cuts.flatMap(({ warning }) => warning ?? []),
    ...comparabilityWarnings(report),
    ...studyWarnings(report),
    ...transferWarnings(study),
    ...(isRunning || !hasMetrics(report) ? [] : metricWarnings(report, forgetting)),
  ];
  return { gaps, warnings: warnings.filter((warning) => !gaps.includes(warning)) };
}

/** An int8 export quantizes its activations too, which magnifies a device's float32 noise to whole nats. */
const dependsOnDevice = ({ rounding }: StageProvenance): boolean => /^(u?int8|quantized)/.test(rounding ?? '');

/** The devices that ran those of the stages whose scores depend on the device. */
export const deviceNames = (stages: readonly StageProvenance[]): string[] => [
  ...new Set(stages.filter(dependsOnDevice).flatMap(({ devices }) => devices.map(({ kind }) => DEVICE_NAMES[kind]))),
];

/** The names of the stages or tasks that share each key. Those without a key are left out. */
function namesBy(entries: readonly { name: string }[], keys: readonly (string | undefined)[]): [string, string[]][] {
  const groups = [...groupBy(keys.keys(), (index) => keys[index])];
  return groups.flatMap(([key, own]) => (key ? [[key, own.map((index) => entries[index]!.name)]] : []));
}

export function* provenanceWarnings(study: Study, { stages, tasks, notices }: Provenance): Iterable<string> {
  const stagesBy = (keyOf: (stage: StageProvenance) => string | undefined): [string, string[]][] =>
    namesBy(study.stages, stages.map(keyOf));
  yield* [...notices, ...new Set(tasks.flatMap((task) => task.notices ?? []))];

  const devices = deviceNames(stages);
  if (devices.length > 1)
    yield (
      `The int8 exports were scored partly with ${list(devices)}. Their scores depend on the device, so a gap may ` +
      'come from that. Run them all on one, with a fresh cache.'
    );

  const swapsIn = ({ substitutions }: StageProvenance): string[] =>
    substitutions.map(({ recorded, used }) => `an adapter that names ${recorded} as its base was applied to ${used}`);
  for (const [swaps, names] of stagesBy((stage) => list([...new Set(swapsIn(stage))])))
    yield `In ${quotedList(names)}, ${swaps}. If their weights differ, the scores are not quite those of the model that was trained.`;

  // An unquantized GGUF file is meant to have its checkpoint's weights.
  const weightsOf = (stage: StageProvenance): string | undefined =>
    ggufTypeIn(stage.rounding) ? stage.fingerprint : stage.weightsHash;
  for (const [, names] of stagesBy(weightsOf).filter(([, names]) => names.length > 1))
    yield `Stages ${quotedList(names)} have identical weights, so they say nothing about forgetting. Check their models.`;

  const starts = stagesBy(({ prefixToken }) => prefixToken).map(([token, own]) => `${token} for ${quotedList(own)}`);
  if (starts.length < 2) return;
  const effect = study.tasks.some(isPerplexity)
    ? 'A part of a change in perplexity may come from that.'
    : 'That can move a score only where a prompt is empty, or where the tokenizer puts the token before it.';
  yield `The stages start a text with different tokens: ${starts.join('; ')}. ${effect}`;
}

function* failedItems(result: Scored): Iterable<string> {
  for (const [task, all] of failuresOf(result).entries()) {
    const reasons = new Map([...all].filter(([, reason]) => reason !== THOUGHT_CUT));
    if (reasons.size === 0) continue;
    const [{ name }, { items }] = [result.study.tasks[task]!, result.tasks[task]!];
    const named = [...reasons].slice(0, MOST_NAMED).map(([position, reason]) => {
      const { id, image } = items[position]!;
      return `Item ${id}${image && image !== id ? ` (${image})` : ''}: ${reason.replace(/\.?$/, '.')}`;
    });
    if (reasons.size > MOST_NAMED) named.push(`The result file names the other ${reasons.size - MOST_NAMED}.`);
    yield (
      `Task "${name}" leaves out ${count(reasons.size, 'item')} of ${items.length.toLocaleString('en')} at every ` +
      `stage, since no model could be asked. ${named.join(' ')}`
    );
  }
}

/** A model that was still thinking has given no wrong answer. But one that never ends its thoughts must not pass a limit. */
function* cutThoughts({ study, responses }: Scored): Iterable<string> {
  const cutIn = (cell: Scored['responses'][0][0]): number => cell.filter((item) => item && isThoughtCut(item)).length;
  const counts = responses.map((row) => row.map(cutIn));
  const tasks = study.tasks.filter((_, task) => counts.some((row) => row[task]! > 0)).map(({ name }) => name);
  if (tasks.length === 0) return;
  const byStage = counts.flatMap((row, stage) =>
    sum(row) > 0 ? `${count(sum(row), 'item')} at "${study.stages[stage]!.name}"` : [],
  );
  yield (
    `The thought was cut off before the answer in ${list(byStage)}. That is not counted as forgetting: those items of ` +
    `${quotedList(tasks, MOST_NAMED)} are left out at every stage. Raise "thoughtTokens" to score them.`
  );
}

/** lm-evaluation-harness truncates a benchmark's prompts too, so that is a warning. A user's cut question is a gap. */
function* truncations({ study, responses, provenance }: Scored): Iterable<{ gap?: string; warning?: string }> {
  for (const [task, { name, benchmark, data = '' }] of study.tasks.entries()) {
    const cells = responses.map((row) => row[task]!);
    const counts = cells.map(
      (cell) => cell.filter((item) => item?.some((own) => 'truncated' in own && own.truncated)).length,
    );
    if (!counts.some(Boolean)) continue;
    const stages = quotedList(study.stages.filter((_, stage) => counts[stage]! > 0).map(({ name }) => name));
    const cut = `In "${name}", the start of ${count(Math.max(...counts), 'prompt')} was cut to fit the context of ${stages}`;
    const generates = cells.flat().some((item) => item?.[0]?.kind === 'generation');
    const hasShots = provenance.tasks[task]!.shots > 0;
    const fix = `${hasShots ? 'Fewer shots' : 'Shorter rows'}${generates ? ' or a lower "maxTokens"' : ''} would fit.`;
    if (isBundled(data)) yield { warning: `${cut}.` };
    else if (BENCHMARKS[benchmark]?.isOwn && !hasShots)
      yield { gap: `${cut}, so those were not asked as written. ${fix}` };
    else yield { warning: `${cut}, as the harness does. ${fix}` };
  }
}

function* itemWarnings({ study, tasks }: Scored, report: Report): Iterable<string> {
  const bare = tasksWhere(report, (task) => tasks[task]!.items.length === 0 && !report.tasks[task]!.errors);
  const noBars = 'no error bars: a change of a few points may be noise.';
  if (bare.length === tasks.length) yield `This matrix has no items behind it, so it has ${noBars}`;
  else if (bare.length > 0) yield `No items came with ${taskNames(report, bare)}, so there are ${noBars}`;

  for (const [task, { items, otherCaptions = [] }] of tasks.entries()) {
    const { name, benchmark } = study.tasks[task]!;
    const images = items[0]?.target.kind === 'caption' ? items.length + otherCaptions.length : Infinity;
    const cause = 'CIDEr weighs words by how few images have them';
    if (images === 1)
      yield `Task "${name}" has one image, so any caption scores 0: ${cause}. Give it the references of more images.`;
    else if (images < ENOUGH_IMAGES)
      yield (
        `Task "${name}" has the references of only ${images} images, and ${cause}. ` +
        'Its scores compare between stages, but not with published ones.'
      );

    const questions = items.flatMap(({ id, target }) => (target.kind === 'vqa' ? { ...target, id } : []));
    const short = questions.filter(({ answers }) => answers.length <= AGREEMENT);
    if (short.length > 0)
      yield (
        `In task "${name}", ${count(short.length, 'item')} cannot score 100 (the first is ${short[0]!.id}): VQA ` +
        `accuracy needs at least ${AGREEMENT + 1} people's answers. Give all ten, or use the benchmark "question_answer".`
      );

    // Many of VizWiz's photographs show too little to answer, so a model can score well by always saying so.
    if (benchmark !== 'vizwiz') continue;
    const baseline = mean(questions.map(({ answers, scorer }) => vqaScorer(answers, scorer)('unanswerable').score));
    yield `On "${name}", answering "unanswerable" to everything scores ${formatValue(baseline)}.`;
  }
}

function* comparabilityWarnings(report: Report): Iterable<string> {
  const { study, stages } = report;
  const uses = stages.map(({ rounding }, stage) => `${rounding} for "${stageName(report, stage)}"`);
  const served = study.stages.filter(({ endpoint }) => endpoint).map(({ name }) => name);
  if (served.length > 0 && served.length < stages.length)
    yield (
      `Only ${quotedList(served, MOST_NAMED)} ran on a server, which has its own quantization and chat template. These alone ` +
      'can open a gap to the other stages, so none is called forgetting, and no limit passes. Serve every stage alike.'
    );
  else if (stages.some(({ rounding, exportOf }) => exportOf === undefined && rounding !== stages[0]!.rounding))
    yield (
      `The stages are quantized differently: ${uses.join('; ')}. Quantization alone can open a gap between them, ` +
      'so none is called forgetting, and no limit passes. Give every stage the same quantization.'
    );

  const causes = study.tasks.map((_, task) => {
    const kinds = distinctSetups(report, range(stages.length), task);
    for (const [index, b] of kinds.entries())
      for (const a of kinds.slice(0, index)) {
        const aspects = list(setupDifferences(report, a, b, task));
        if (aspects) return `"${stageName(report, a)}" and "${stageName(report, b)}" differ in their ${aspects}`;
      }
  });
  for (const [cause, names] of namesBy(study.tasks, causes))
    yield (
      `On ${quotedList(names, MOST_NAMED)}, ${cause}. That alone can open a gap, so it is not called forgetting, ` +
      'and no limit passes. Run them again in one way.'
    );
}

function* studyWarnings(report: Report): Iterable<string> {
  const { study, tasks, tokensDiffer } = report;
  for (const [task, { name, shotData, shots }] of study.tasks.entries())
    if (shotData && shots === undefined && tasks[task]!.shots === 0)
      yield `Task "${name}" has "shotData" but no shots by default. Set "shots" to use it.`;

  if (startsInMidTraining(study))
    yield (
      `The first stage, "${stageName(report, 0)}", is already part of the training, so what its steps did is in no ` +
      'figure. Put the base model before it: with --base, or in the page with “Add as the base”.'
    );

  const learned = new Set(study.stages.flatMap((stage) => stage.learned));
  if (hasMetrics(report) && !study.tasks.some((task) => !isLowerBetter(task) && learned.has(task.name)))
    yield (
      'A_t and F_t are undefined, since no stage is marked as having learned a task other than perplexity. ' +
      'The verdicts do not need them.'
    );

  const retokenized = tasksWhere(report, (task) => tokensDiffer[task]);
  if (retokenized.length > 0)
    yield (
      `The stages cut ${taskNames(report, retokenized, Infinity)} into different tokens, so their perplexities ` +
      'cannot be compared. Compare bits per byte, as the table and the verdicts do.'
    );
}

function* transferWarnings(study: Study): Iterable<string> {
  if (!study.transfer) return;
  for (const [measure, code] of Object.entries({ Forgetting: study.transfer.source, Learning: study.transfer.target }))
    if (tasksIn(study, code).texts.length === 0)
      yield `${measure} is read from held-out ${languageName(code)} text. Add a perplexity task with the language "${code}".`;
  for (const { name } of study.tasks.filter((task) => languageOf(task) === undefined))
    yield `Task "${name}" has no language, so it counts for neither. Give it one.`;
}

function metricWarnings(report: Report, byStage: readonly (Forgetting | undefined)[]): string[] {
  const sinceLearned = forgettingByStage(matrixOf(report), 'since-learned');
  const warnings = byStage.flatMap((forgetting, stage) => {
    if (!forgetting || report.stages[stage]!.fault !== undefined) return [];
    const [{ value, missing, earlyPeaks }, name] = [forgetting, stageName(report, stage)];
    const needed = [...new Set([...averageAt(matrixOf(report), stage).missing, ...missing])];
    const have = `${quotedList(needed, MOST_NAMED)} ${needed.length === 1 ? 'has' : 'have'}`;
    if (needed.length > 0) return `A_t or F_t at "${name}" is undefined until ${have} a score there.`;
    const other = sinceLearned[stage]!.value;
    if (value === null || other === null || earlyPeaks.length === 0) return [];
    return (
      `F_t at "${name}" is ${formatValue(value)}, but ${quotedList(earlyPeaks, MOST_NAMED)} peaked before being learned. ` +
      `With peaks since learning it is ${formatValue(other)}.`
    );
  });
  // A long sequence would repeat one warning at every stage.
  if (warnings.length <= 3) return warnings;
  return [`${warnings.at(-1)} The like holds at ${warnings.length - 1} earlier stages.`];
}
