import type { Report } from '../report';
import { reservations } from '../verdicts/caveats';
import type { Figure } from './figure';
import { changeMap, scoreMap } from './heat-map';
import { average, curve, forgetting, heldOut, scoresByStage, weights } from './line-figures';
import { tradeOff } from './trade-off';

/** Every figure of a report, for the page and for an export. The report leads with the first. */
export function figuresOf(report: Report): Figure[] {
  const { transfer, stages, tasks } = report.study;
  const heatMaps = [...(stages.length > 1 ? [changeMap(report)] : []), scoreMap(report)];
  const perplexities = [...heldOut(report, 'perplexity'), ...heldOut(report, 'bits per byte')];
  const overviews = transfer
    ? [tradeOff(report), perplexities, scoresByStage(report), heatMaps]
    : [scoresByStage(report), average(report), forgetting(report), perplexities, heatMaps, tradeOff(report)];
  const curves = tasks.length > 1 && stages.length > 1 ? tasks.flatMap((_, task) => curve(report, task)) : [];
  const [figures, clauses] = [[...overviews.flat(), ...weights(report), ...curves], reservations(report)];
  return figures.map((figure) => ({ ...figure, finding: [figure.finding, ...clauses].join('; ') }));
}
