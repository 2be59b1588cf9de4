/** The methods paragraph for a paper. It names every setting that affects a number. */
import { BENCHMARKS } from '../../benchmarks/benchmarks';
import { reservations } from '../verdicts/caveats';
import { PEAK_RULE_WORDS } from '../../metrics/continual';
import { trainedOn } from '../learned';
import { hasMetrics, type Report } from '../report';
import { describeShots, describeWindows, itemCount, measureName } from '../wording';
import { describeDevice } from '../../requests/engine';
import { isAllImported, type Result } from '../../result/result';
import { endpointsOf, isAllServed } from '../../study/endpoints';
import { ggufTypeIn } from '../../study/exported';
import { parentOf } from '../../study/sequences';
import { DEFAULT_MERGE_WEIGHT, DEFAULT_THOUGHT_TOKENS, isAbility, isPerplexity } from '../../study/study';
import { capitalised, count, languageName, list, quotedList } from '../../common/words';

const QUANTIZATIONS = {
  f32: 'unquantized float32 weights',
  q8: 'weights quantized to 8 bits in blocks of 32',
  q4: 'weights quantized to 4 bits in blocks of 32 (8 for the embedding and the head)',
};

const IMAGES_WHOLE = 'Images had Ebbline’s usual detail, and were not split into tiles.';
const IMAGES_IN_FULL = 'Images had all the detail that each model’s processor allows, including any tiles.';

const clauses = (...parts: (string | false | 0 | undefined)[]): string => parts.filter(Boolean).join(', ');

const exportWords = (rounding: string): string =>
  ggufTypeIn(rounding) ? `a GGUF file in ${ggufTypeIn(rounding)}` : `an ONNX export in ${rounding}`;

function stageWords({ study, provenance }: Result, stage: number): string {
  const [{ name, merge, learned }, { sources, rounding, endpoint }] = [study.stages[stage]!, provenance.stages[stage]!];
  const parent = parentOf(study.stages, stage);
  const weight = merge && merge.method !== 'model_stock' && ` at weight ${merge.weight ?? DEFAULT_MERGE_WEIGHT}`;
  return `"${name}" (${clauses(
    merge && `a ${merge.method} merge of ${quotedList(merge.of)}${weight || ''}`,
    list(sources.map(({ reference, revision }) => reference + (revision ? ` at commit ${revision.slice(0, 7)}` : ''))),
    rounding && (endpoint ? `whose quantization is ${rounding}` : exportWords(rounding)),
    parent !== undefined && parent !== stage - 1 && `after "${study.stages[parent]!.name}"`,
    learned.length > 0 &&
      `which ${trainedOn(study, stage).length > 0 ? 'learned' : 'is the baseline for'} ${quotedList(learned, 8)}`,
  )})`;
}

const runsIn = ({ items }: Result['tasks'][number]): number => new Set(items.flatMap(({ run }) => run ?? [])).size;

function taskWords(result: Result, report: Report, task: number): string {
  const entry = result.study.tasks[task]!;
  const { data, split, scorer, isChat } = result.provenance.tasks[task]!;
  const [items, request] = [itemCount(report, task), result.tasks[task]!.items[0]?.requests[0]];
  const size =
    items < data.rows ? `${items.toLocaleString('en')} of the ${count(data.rows, 'row')}` : count(items, 'item');
  const template = result.tasks[task]!.otherPrompts
    ? "each stage's own chat template, where it has one"
    : 'the chat template';
  return `"${entry.name}" (${clauses(
    data.name && BENCHMARKS[entry.benchmark]?.title,
    entry.language && languageName(entry.language),
    items > 0 && size + (data.name ? ` of ${data.name}` : ''),
    split,
    runsIn(result.tasks[task]!) && `drawn in ${count(runsIn(result.tasks[task]!), 'run')}`,
    data.name && isPerplexity(entry) && describeWindows(report, result.provenance, task),
    !isPerplexity(entry) && describeShots(result.provenance, task),
    isChat && `in ${template}`,
    request?.kind === 'generation' && request.maxTokens > 0 && `greedy answers of at most ${request.maxTokens} tokens`,
    `scored by ${scorer ?? measureName(report, task)}`,
  )})`;
}

export function methodsOf(result: Result, report: Report): string {
  const { study, provenance, control } = result;
  const used = provenance.stages.flatMap((stage) => stage.devices);
  const devices = [...new Set(used.map((device) => `${device.runtime} with ${describeDevice(device)}`))];
  const hasModel = !isAllImported(provenance);
  const hasImages = hasModel && result.tasks.some(({ items }) => items[0]?.image !== undefined);
  const hasErrors = provenance.tasks.some(({ errors }) => errors);
  const findings = report.evidence?.findings ?? [];
  const sentences = [
    `We compared ${count(study.stages.length, 'stage')} with Ebbline ${provenance.versions.ebbline}: ${study.stages.map((_, stage) => stageWords(result, stage)).join('; ')}.`,
    `The tasks were ${study.tasks.map((_, task) => taskWords(result, report, task)).join('; ')}.`,
    isAllServed(study)
      ? `The models ran on ${list([...new Set(used.map(({ runtime }) => `a ${runtime} server`))]) || 'a server'}.`
      : hasModel
        ? `The ${endpointsOf(study).length > 0 ? 'local ' : ''}models ran with ${QUANTIZATIONS[study.precision]} and float32 activations${devices.length > 0 ? `, on ${list(devices)}` : ''}.`
        : 'The answers or scores come from the files named.',
    provenance.tasks.some(({ data }, task) => itemCount(report, task) < data.rows) &&
      (study.limit !== undefined || study.tasks.some(({ limit }) => limit)) &&
      `Samples were drawn with seed ${study.seed}, and are the same at every stage.`,
    result.tasks.some(runsIn) &&
      'A run is the first items of one row group of the data set’s images, and the row groups were drawn at random. Such a sample is not a simple random one, so all its intervals and tests take the runs as clusters, with one degree of freedom fewer than there are runs.',
    hasModel &&
      provenance.tasks.some(({ shots }) => shots > 0) &&
      `Shots were ${study.shotOrder === 'harness' ? 'drawn as lm-evaluation-harness draws them' : 'the first rows'}.`,
    result.responses.flat(3).some((response) => response?.kind === 'generation' && response.thought) &&
      `Answers were scored after the model's thought, which could take up to ${study.thoughtTokens ?? DEFAULT_THOUGHT_TOKENS} tokens.`,
    study.enableThinking && 'Thinking was turned on in the chat template.',
    hasImages && !isAllServed(study) && (study.splitImages ? IMAGES_IN_FULL : IMAGES_WHOLE),
    hasMetrics(report) &&
      report.average.some((value) => value !== null) &&
      `A_t and F_t follow He et al. (2023), with the ${PEAK_RULE_WORDS[study.peak]}${study.tasks.some(isPerplexity) ? ', and leave out the perplexities' : ''}.`,
    study.transfer &&
      `Following Alexandrov et al. (2024), forgetting is the rise in held-out ${languageName(study.transfer.source)} perplexity, and learning its fall in ${languageName(study.transfer.target)}.`,
    result.tasks.some(({ items }) => items.length > 0)
      ? 'Intervals are at 95%: Wilson for accuracies, Bonett-Price with the mid-p McNemar test for their paired changes, t intervals clustered by image for graded scores, and the jackknife over documents for perplexity. Verdicts are corrected by Holm’s method in three families: the first stage against the last at 5%, the stage that learned a task against the last at 2%, and all other pairs at 1%.'
      : !hasErrors && 'The scores came without items, and have no error bars.',
    findings.some(({ test }) => test) && 'The interval of a change is cut where the score would leave its scale.',
    study.look !== undefined &&
      `This was look ${study.look} at a training that was under way, so each level was divided by ${study.look * (study.look + 1)}.`,
    study.tasks.some(isAbility) &&
      'The items of the everyday suite are model-written, and their replies were checked by code.',
    hasErrors &&
      'Scores that came with a standard error and no items have normal intervals at 95%, and their changes an unpaired z test, corrected by Holm’s method.',
    findings.some(({ lenient }) => lenient) &&
      'Strict and lenient scores were both tested, and a loss in either counts.',
    findings.some(({ withoutFirstToken }) => withoutFirstToken) &&
      'A change in perplexity counts only if it also shows without each text’s first token.',
    ...report.gaps,
    ...reservations(report).map((clause) => `${capitalised(clause)}.`),
    report.evidence?.exports?.some(({ test }) => test) &&
      'GGUF exports are tested apart from training, against their checkpoint and against the first stage, as two families at 5%.',
    control && `A part of the sample was repeated at ${control.precision} as a control for quantization.`,
  ];
  return sentences.filter(Boolean).join(' ');
}
