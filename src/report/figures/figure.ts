/** What all figures share: their type, their colours and the clauses that keep a finding in line with the verdicts. */
import type * as Plot from '@observablehq/plot';
import type { Report } from '../report';
import { hiddenLoss, type ShownLoss } from '../verdicts/caveats';
import { directionOf } from '../verdicts/finding';

export interface Figure {
  /** The name of its file, without the extension. */
  name: string;
  title: string;
  /** A sentence on what it shows. */
  finding: string;
  hint: string;
  isWide?: boolean;
  /** Present if it is one task's own curve. */
  task?: number;
  draw(options: PlotOptions): Element;
}

export interface PlotOptions {
  width: number;
  description: string;
  palette: typeof PAPER;
  document: Document;
  /** Whether points show a tip under the pointer. */
  isLive?: boolean;
}

/** Colour-blind readers can tell these colours apart. The first stands for a gain, and the second for a loss. */
export const PAPER = {
  card: '#ffffff',
  ink: '#1c2427',
  colours: ['#0d6a7a', '#a5440f', '#6b4fa3', '#587a12', '#5b676c', '#a8326e', '#1f5fbf', '#8a6a00'],
};

const ON_DARK = ['#62c3d3', '#f0a172', '#b9a2ec', '#a9cc62', '#9ba8ad', '#ee9cc4', '#8db8f5', '#d3b552'];

export const SCREEN = {
  card: 'var(--card)',
  ink: 'var(--ink)',
  colours: PAPER.colours.map((light, index) => `light-dark(${light}, ${ON_DARK[index]})`),
};

export function frameOf({ width, description, document }: PlotOptions): Plot.PlotOptions {
  return { width, document, ariaLabel: description, style: { fontFamily: 'inherit', fontSize: '12px' } };
}

/** The style of a label beside a line. Its outline in the background's colour keeps it readable over other lines. */
export function labelStyle({ palette }: PlotOptions): Plot.TextOptions {
  return { stroke: palette.card, fontWeight: 600, textAnchor: 'start' };
}

/** The title of an axis that several tasks share. */
export const scoreTitle = ({ study }: Report): string => (study.transfer ? 'Normalized accuracy' : 'Score');

/** The first entry of the greatest size. */
export const most = <T>(entries: readonly T[], size: (entry: T) => number): T =>
  entries.reduce((a, b) => (size(b) > size(a) ? b : a));

/** A clause on a reported loss that the figure does not show, if there is one. */
export function butHidden(report: Report, shownAt: ShownLoss): string {
  const hidden = hiddenLoss(report, shownAt);
  return hidden ? `, but ${hidden}` : '';
}

/** What follows a finding that names a fall of this size on a task. It says so if the verdicts see no loss there. */
export function qualifyFall(report: Report, fall: number, task?: number): string {
  const own = report.evidence?.findings.filter((finding) => finding.task === task) ?? [];
  const isNoise = own.length > 0 && own.every((finding) => directionOf(report, finding) !== 'loss');
  return isNoise ? ` (no clear loss)${butHidden(report, () => 0)}` : butHidden(report, () => fall);
}
