/** `ebbline report` on square matrices of random scores, up to the limit. The time should grow with the cells. */
import { range, stopwatch } from '../../../src/common/numbers';
import { ebbline } from '../../support/command';
import { seeded } from '../../support/results/results';
import { write } from '../../support/studies';
import { printRows, threeDigits } from '../figures';

export async function tablesBench() {
  const random = seeded(0);
  const rows = [];
  for (const size of [125, 250, 500]) {
    const tasks = range(size).map((task) => `task${task}`);
    const lines = [
      ['stage', ...tasks],
      ...tasks.map((name) => [name, ...tasks.map(() => (10 + 80 * random()).toFixed(1))]),
    ];
    const path = write('matrix.csv', lines.join('\n'));
    const elapsed = stopwatch();
    const { code, stderr } = await ebbline(['report', path]);
    if (code !== 0) throw new Error(stderr);
    const seconds = elapsed();
    rows.push([`${size} × ${size}`, threeDigits(seconds), threeDigits((1e6 * seconds) / size ** 2)]);
  }
  printRows(['Matrix', 'Seconds', 'Microseconds a cell'], rows);
}
