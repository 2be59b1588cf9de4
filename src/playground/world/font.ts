/** The letters of the signs, as strokes of a round pen. All lengths are in half pixels. */
import { range, sum } from '../../common/numbers';
import { distanceToLine, length, type Distance } from './distances';

type Point = [x: number, y: number];

/** From the middle of a letter's top stroke to the middle of its bottom stroke. */
const HEIGHT = 17;
/** Upright strokes are thicker than level ones, as in print. */
const PEN_RADIUS = { level: 1.25, upright: 1.7 };
/** A wider word is squeezed, so that it stays on its sign. */
const WIDEST_WORD = 84;
const CURVE_STEPS = 4;

const BOWL = 'M10 0 Q2.5 0 2.5 8.5 Q2.5 17 10 17 Q17.5 17 17.5 8.5 Q17.5 0 10 0';

/** A width and an SVG path for each. The widths are close to those of the letters that the tower was trained on. */
const GLYPHS: Record<string, [width: number, path: string]> = {
  A: [18, 'M2 17 L9 0 L16 17 M5 10 L13 10'],
  B: [18, 'M9 8 Q15 8 15 4 Q15 0 9 0 L4 0 L4 17 L10 17 Q15.5 17 15.5 12.5 Q15.5 8 10 8 L4 8'],
  C: [19, 'M16.5 4.5 Q15.5 0 10 0 Q2.5 0 2.5 8.5 Q2.5 17 10 17 Q15.5 17 16.5 12'],
  D: [20, 'M4 0 L4 17 L9 17 Q18 17 18 8.5 Q18 0 9 0 L4 0'],
  E: [17, 'M15 0 L4 0 L4 17 L15.5 17 M4 9 L14 9'],
  F: [16, 'M15 0 L4 0 L4 17 M4 9 L14 9'],
  G: [20, 'M17 4.5 Q15.5 0 10 0 Q2.5 0 2.5 8.5 Q2.5 17 10 17 Q16 17 17 11 M11.5 9 L17 9 L17.5 17'],
  H: [21, 'M4 0 L4 17 M17 0 L17 17 M4 9 L17 9'],
  I: [8, 'M4 0 L4 17'],
  J: [16, 'M12.5 0 L12.5 11.5 Q12.5 17 7.5 17 Q2.5 17 2.5 12'],
  K: [17, 'M4 0 L4 17 M15.5 0 L4.5 11 M8 8 L16 17'],
  L: [17, 'M4 0 L4 17 L15.5 17'],
  M: [25, 'M4 17 L4 0 L5.5 0 L12.5 17 L20 0 L21.5 0 L21.5 17'],
  N: [20, 'M4 17 L4 0 L5 0 L15.5 17 L16.5 17 L16.5 0'],
  O: [20, BOWL],
  P: [17, 'M4 17 L4 0 L9.5 0 Q15.5 0 15.5 4.5 Q15.5 9 9.5 9 L4 9'],
  Q: [20, `${BOWL} M12 13 L17.5 18.5`],
  R: [17, 'M4 17 L4 0 L9.5 0 Q15 0 15 4.5 Q15 9 9.5 9 L4 9 M9.5 9 Q14.5 9 15 17'],
  S: [16, 'M13.5 4 Q13 0 8 0 Q3 0 3 4 Q3 7 8 8.3 Q14 9.7 14 13 Q14 17 8 17 Q3 17 2.5 12.5'],
  T: [17, 'M1.5 0 L16 0 M9 0 L9 17'],
  U: [20, 'M4 0 L4 11 Q4 17 10 17 Q16 17 16 11 L16 0'],
  V: [17, 'M2 0 L8.5 17 L15 0'],
  W: [27, 'M2 0 L7.5 17 L13.5 0 L19.5 17 L25 0'],
  X: [18, 'M3 0 L15.5 17 M15 0 L2.5 17'],
  Y: [16, 'M1.5 0 L8 10 L14.5 0 M8 10 L8 17'],
  Z: [17, 'M3 0 L14.5 0 L2.5 17 L15 17'],
  0: [16, 'M8 0 Q2.5 0 2.5 8.5 Q2.5 17 8 17 Q13.5 17 13.5 8.5 Q13.5 0 8 0'],
  1: [16, 'M4.5 4 L10 0 L10 17'],
  2: [16, 'M3 4.5 Q3 0 8 0 Q13 0 13 4.5 Q13 8 3 17 L13.5 17'],
  3: [16, 'M3 3.5 Q3.5 0 8 0 Q13 0 13 4 Q13 8 7 8 Q13.5 8 13.5 12.5 Q13.5 17 8 17 Q3 17 2.5 13'],
  4: [16, 'M11 17 L11 0 L2 12.5 L14.5 12.5'],
  5: [16, 'M13 0 L4 0 L3 8 Q13.5 4 13.5 11.5 Q13.5 17 8 17 Q3.5 17 2.5 13.5'],
  6: [16, 'M12 0.5 Q2.5 -1.5 2.5 11 Q2.5 17 8 17 Q13.5 17 13.5 12 Q13.5 7 8 7 Q3.5 7 2.5 11'],
  7: [16, 'M2.5 0 L13.5 0 L6 17'],
  8: [16, 'M8 8 Q3 8 3 4 Q3 0 8 0 Q13 0 13 4 Q13 8 8 8 Q2.5 8 2.5 12.5 Q2.5 17 8 17 Q13.5 17 13.5 12.5 Q13.5 8 8 8'],
  9: [16, 'M4 16.5 Q13.5 18.5 13.5 6 Q13.5 0 8 0 Q2.5 0 2.5 5 Q2.5 10 8 10 Q12.5 10 13.5 6'],
};
/** Any other character leaves a gap. */
const GAP: [number, string] = [8, ''];

function* linesOf(path: string): Generator<[Point, Point]> {
  let pen: Point = [0, 0];
  for (const [command] of path.matchAll(/[MLQ][^MLQ]+/g)) {
    const [x, y, endX = x, endY = y] = command.slice(1).trim().split(' ').map(Number) as [...Point, number?, number?];
    const [startX, startY] = pen;
    const steps = command[0] === 'Q' ? CURVE_STEPS : 1;
    for (const step of range(steps)) {
      const t = (step + 1) / steps;
      const curve = (from: number, via: number, to: number): number =>
        (1 - t) * (1 - t) * from + 2 * t * (1 - t) * via + t * t * to;
      const next: Point = [curve(startX, x, endX), curve(startY, y, endY)];
      if (command[0] !== 'M') yield [pen, next];
      pen = next;
    }
  }
}

/** How far a word's field reaches from its centre. It is larger than a sign. */
const [REACH_X, REACH_Y] = [52, 20];
const ROW = 2 * REACH_X + 1;

/** For each point of a grid, how far it is outside the ink. */
function fieldOf(word: string): Float32Array {
  const field = new Float32Array(ROW * (2 * REACH_Y + 1)).fill(Infinity);
  const glyphs = [...word.toUpperCase()].map((letter) => GLYPHS[letter] ?? GAP);
  const total = sum(glyphs.map(([width]) => width));
  const squeeze = Math.min(1, WIDEST_WORD / total);
  let left = -total / 2;
  for (const [width, path] of glyphs) {
    const placed = ([x, y]: Point): Point => [REACH_X + (left + x) * squeeze, REACH_Y + y - HEIGHT / 2];
    for (const [from, to] of linesOf(path)) {
      const [[x0, y0], [x1, y1]] = [placed(from), placed(to)];
      const steepness = Math.abs(y1 - y0) / length(x1 - x0, y1 - y0);
      const radius = PEN_RADIUS.level + steepness * (PEN_RADIUS.upright - PEN_RADIUS.level);
      const margin = radius + 1;
      for (let y = Math.ceil(Math.min(y0, y1) - margin); y < Math.max(y0, y1) + margin; y++) {
        for (let x = Math.ceil(Math.min(x0, x1) - margin); x < Math.max(x0, x1) + margin; x++) {
          const distance = distanceToLine(x - x0, y - y0, x1 - x0, y1 - y0) - radius;
          field[y * ROW + x] = Math.min(field[y * ROW + x]!, distance);
        }
      }
    }
    left += width;
  }
  return field;
}

const fields = new Map<string, Float32Array>();

/** A word as a figure. Its distances are in whole pixels, as those of all figures are. */
export function writing(word: string): Distance {
  const field = fields.get(word) ?? fieldOf(word);
  fields.set(word, field);
  return (x, y) => field[Math.round(2 * y + REACH_Y) * ROW + Math.round(2 * x + REACH_X)]! / 2;
}
