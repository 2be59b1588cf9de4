/** What each GGUF export cost, against the stage that it was made from. None of it is called forgetting. */
import { exportSources, ggufTypeIn, isQuantizedType, isUnread } from '../../study/exported';
import { isCheckup, type Study } from '../../study/study';
import { stageName, taskNames, type Finding, type Report, type VerdictGroup } from '../report';
import { bySize, directionOf } from './finding';
import { describeFinding } from './sentences';

type Quantization = Pick<Report['stages'][number], 'rounding' | 'ggufType' | 'exportOf' | 'isUnread'>;

/** `recorded` is each stage's own quantization, if it has one. */
export function quantizationsOf(study: Study, recorded: readonly (string | undefined)[]): Quantization[] {
  const sources = exportSources(study, recorded);
  const all = recorded.map((rounding = study.precision, stage): Quantization => {
    const [ggufType, exportOf] = [ggufTypeIn(rounding), sources[stage]];
    // An ONNX export's quantization ends with its file's name in brackets, which does not affect the scores.
    if (!ggufType) return { rounding: rounding.replace(/ \(.*\)$/, '') };
    // A checkup asks whether what ships is safe, so it compares a tuned file with the base, and says so.
    const isShipped = isCheckup(study) && !isQuantizedType(ggufTypeIn(recorded[0]));
    const isLikeCheckpoint = exportOf === undefined && (!isQuantizedType(ggufType) || isShipped);
    return { rounding: isLikeCheckpoint ? study.precision : rounding, ggufType, exportOf };
  });
  // A file that could not be read has no scores, so it must not count as quantized differently.
  return all.map((own, stage) =>
    isUnread(study, stage, recorded[stage])
      ? { rounding: all[0]!.rounding, exportOf: sources[stage], isUnread: true }
      : own,
  );
}

/** The findings of an export against its source, the largest first. */
export const exportFindings = (report: Report, stage: number): Finding[] =>
  bySize(
    report.evidence?.exports?.filter(({ from, to }) => to === stage && from === report.stages[stage]!.exportOf) ?? [],
  );

export function exportGroups(report: Report): VerdictGroup[] {
  return report.stages.flatMap(({ exportOf, ggufType }, stage): VerdictGroup[] => {
    const findings = exportFindings(report, stage);
    if (exportOf === undefined || findings.length === 0) return [];
    const changes = findings.filter((one) => directionOf(report, one));
    const rest = findings.filter((one) => !changes.includes(one)).map(({ task }) => task);
    const [own, source] = [stage, exportOf].map((one) => `"${stageName(report, one)}"`);
    const isRounded = report.study.precision === 'q8' && isQuantizedType(ggufType) && findings.some(({ test }) => test);
    const texts = [
      rest.length > 0 && `No clear change on ${taskNames(report, rest)}.`,
      isRounded &&
        'Both ran at q8, which rounds the checkpoint too, and can hide a very small cost. Set the precision to f32 to measure that.',
      exportOf > 0 &&
        `This takes ${own} to be made from ${source}. If it was not, put it after the stage that it was made from.`,
    ];
    const sentences = [
      ...changes.map((finding) => ({ text: describeFinding(report, finding), finding })),
      ...texts.flatMap((text) => (text ? { text } : [])),
    ];
    const kind = changes.some((one) => directionOf(report, one) === 'loss') ? 'loss' : 'steady';
    const isSole = report.stages.filter((other) => other.ggufType === ggufType).length === 1;
    return [{ kind, title: `Exported to ${ggufType}${isSole ? '' : ` as ${own}`}`, sentences }];
  });
}
