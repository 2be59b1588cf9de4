/** The table of targets. The parts record their figures as they come, and the run ends by printing it. */
import { median } from '../../src/common/numbers';
import { printRows, threeDigits, verdict, withSpread } from './figures';

const PLACES = { cli: 'command line', chromium: 'tab, no GPU' };

/** How a row's figures are judged. Each gives the figure that is held to the target. */
const SPEED = { unit: 'tokens/s', judged: (own, other) => own / other, isFloor: true };
const TIME = { unit: 's', judged: (own, other) => other / own, isFloor: true };
const SHARE = { unit: 's', judged: (own, other) => own / other };
const MEMORY = { unit: 'MB' };

const ROWS = {
  'llama.cpp': [SPEED, 'Perplexity, 512 tokens', 'llama.cpp at Q8_0, with the head', { cli: 1.2, chromium: 0.6 }],
  wllama: [SPEED, 'The same', 'wllama, with no head', { chromium: 4 }],
  first: [TIME, 'The first study, whole process', 'the harness', { cli: 6, chromium: 4 }],
  checkpoints: [TIME, 'Ten LoRA checkpoints, whole process', 'transformers with PEFT', { cli: 5, chromium: 3 }],
  adapter: [SHARE, 'Going to the next LoRA checkpoint, at 0.5B', 'loading the base', { cli: 0.1, chromium: 0.1 }],
  slerp: [SHARE, 'Loading a SLERP stage, at 0.5B', 'one checkpoint', { cli: 3, chromium: 3 }],
  memory: [MEMORY, 'Peak memory, SmolLM2-135M at q8', '', { cli: 700, chromium: 600 }],
} as const;

type Row = keyof typeof ROWS;

const figures: { row: Row; who: string; value: number }[] = [];
const notes = new Set<string>();

/** `who` is a place, "peer", or a place and " baseline" where each place is held to a figure of its own. */
export function record(row: Row, who: string, value: number) {
  figures.push({ row, who, value });
  console.log(`${row}, ${who}: ${threeDigits(value)} ${ROWS[row][0].unit}`);
}

/** A sentence that is printed now, and again under the table. */
export function note(sentence: string) {
  notes.add(sentence);
  console.log(sentence);
}

const valuesOf = (row: string, ...who: string[]) =>
  figures.filter((figure) => figure.row === row && who.includes(figure.who)).map(({ value }) => value);

function cellsOf(row: string, place: string) {
  const [{ unit, judged, isFloor }, , , { [place]: target }] = ROWS[row];
  if (target === undefined) return ['', '', ''];
  const [own, other] = [valuesOf(row, place), valuesOf(row, 'peer', `${place} baseline`)];
  const wanted = judged ? `${isFloor ? '' : 'under '}${target}×` : `${target} ${unit}`;
  const measured = [own, ...(judged ? [other] : [])].map((values) => withSpread(values) || '?').join(' against ');
  if (own.length === 0 || (judged && other.length === 0)) return [`${measured} ${unit}`, '', `${wanted}, not measured`];
  const figure = judged ? judged(median(own), median(other)) : Math.max(...own);
  const isMet = isFloor ? figure >= target : figure < target;
  return [`${measured} ${unit}`, judged ? `${threeDigits(figure)}×` : '', `${wanted}, ${verdict(isMet)}`];
}

export function printTargets() {
  const rows = Object.entries(ROWS).filter(([name]) => figures.some(({ row }) => row === name));
  if (rows.length === 0) return;
  console.log('\n## targets\n');
  printRows(
    ['work', 'against', ...Object.values(PLACES).flatMap((place) => [place, 'ratio', 'target'])],
    rows.map(([row, [, work, against]]) => [work, against, ...Object.keys(PLACES).flatMap((at) => cellsOf(row, at))]),
  );
  console.log(['', ...[...notes].map((sentence) => `- ${sentence}`)].join('\n'));
}
