/** Made-up results for the verdicts, and what is said of them. */
import { verdictsOf } from '../../../src/report/verdicts/verdicts';
import { range } from '../../../src/common/numbers';
import { buildReport, reportOf } from '../../../src/report/report-of';
import { scoredResult } from './results';

/** The items from `from` on are right, up to the share given. */
export const right = (percent: number, items = 100, from = 0) =>
  range(items).map((item) => (item >= from && item < from + (percent * items) / 100 ? 100 : 0));

/** Items with a strict and a lenient score. */
export const forms = (strict: number, lenient: number, items = 100) =>
  range(items).map((item) => [strict, lenient].map((percent) => (item < (percent * items) / 100 ? 100 : 0)));

/** The sentences, by the title of their group. */
export const said = (report) =>
  Object.fromEntries(verdictsOf(report).map(({ title, sentences }) => [title, sentences.map(({ text }) => text)]));

/** The first token of each text costs `first` nats more than usual, and each other `rest` more. Texts differ a little. */
export const texts = (first: number, rest: number, count = 12, tokens = 10) =>
  range(count).map((text) =>
    range(tokens).map((token) => -2 - text / 7 - (token === 0 ? first : rest) * (1 + (text % 2 ? 0.1 : -0.1))),
  );

/** Makes a task one of perplexity. `logProbs` is by stage, text and token. */
export function withTexts(result, task: number, logProbs: number[][][]) {
  result.study.tasks[task].benchmark = 'perplexity';
  result.tasks[task].items = logProbs[0].map((_, text) => ({
    id: String(text),
    preamble: 0,
    requests: [],
    target: { kind: 'document', bytes: 40 },
  }));
  logProbs.forEach((own, stage) => {
    result.responses[stage][task] = own.map((one) => [
      { kind: 'likelihood', texts: [{ logProbs: one, offsets: range(one.length) }] },
    ]);
  });
  return result;
}

export const textResult = (logProbs: number[][][]) =>
  withTexts(
    scoredResult(
      [logProbs.map(() => [0])],
      logProbs.map(() => []),
    ),
    0,
    logProbs,
  );

/** The report of a result whose stage could not be scored. */
export function withFault(result, stage: number) {
  const report = reportOf({
    ...result,
    responses: result.responses.with(
      stage,
      result.tasks.map(() => []),
    ),
  });
  report.stages[stage].fault = `Stage "s${stage}": its weights are cut off. Copy them again.`;
  return report;
}

/** The report of made-up cells. `roundings` has each stage's quantization, if it is not q8. */
export function reportOfCells(study, cells, roundings: string[] = []) {
  const provenance = {
    stages: study.stages.map((_, stage) => ({ rounding: roundings[stage] ?? 'q8', devices: [], substitutions: [] })),
    // With standard errors, a task without items gets no warning of its own.
    tasks: study.tasks.map(() => ({ shots: 0, data: {}, errors: [] })),
    notices: [],
  };
  return buildReport({ study, provenance, tasks: study.tasks.map(() => ({ items: [] })), responses: [] }, cells);
}
