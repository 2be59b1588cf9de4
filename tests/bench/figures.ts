/** How the benchmark sums up and prints what it measured. */
import { median, sum } from '../../src/common/numbers';

export const threeDigits = (value: number) => (value >= 100 ? value.toFixed(0) : value.toPrecision(3));

export const megabytes = (runs) => `${Math.round(Math.max(...runs.map((run) => run.peakBytes)) / 1e6)} MB`;

const between = (lowest: number, highest: number) =>
  lowest === highest ? '' : ` (${threeDigits(lowest)} to ${threeDigits(highest)})`;

/** The median, then the lowest and the highest. */
export const withSpread = (values: number[]) =>
  values.length === 0 ? '' : threeDigits(median(values)) + between(Math.min(...values), Math.max(...values));

const speedUp = (peer: number[], own: number[]) => median(peer) / median(own);

/** The spread is the widest that the runs allow: the peer's fastest against our slowest, and the reverse. */
export function timesAsFast(peer: number[], own: number[]) {
  if (peer.length === 0 || own.length === 0) return '';
  const spread = between(Math.min(...peer) / Math.max(...own), Math.max(...peer) / Math.min(...own));
  return `${threeDigits(speedUp(peer, own))}×${spread}`;
}

export const verdict = (isMet: boolean) => (isMet ? 'met' : 'missed');

/** Where a whole process's time went. */
export function phasesOf({ whole, loading, seconds }) {
  const [first, ...later] = seconds.map(sum);
  const phases = {
    loading: sum(loading),
    'scoring the first stage': first,
    ...(later.length > 0 && { 'scoring the others': sum(later) }),
  };
  const all = { ...phases, 'the start and the rest': whole - sum(Object.values(phases)) };
  return Object.entries(all)
    .map(([name, value]) => `${name} ${threeDigits(value)} s`)
    .join(', ');
}

export function printRows(heading: string[], rows: string[][]) {
  for (const cells of [heading, heading.map(() => '---'), ...rows]) console.log(`| ${cells.join(' | ')} |`);
}
