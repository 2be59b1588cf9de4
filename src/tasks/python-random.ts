/** Python's `random.Random`, as far as `sample` needs it: CPython's way to draw from the Mersenne Twister. */
import { MersenneTwister19937 } from 'random-js';
import { range } from '../common/numbers';

export class PythonRandom {
  private readonly words: MersenneTwister19937;

  constructor(seed: number) {
    this.words = MersenneTwister19937.seedWithArray([seed]);
  }

  /** `sample(range(size), count)` */
  sample(size: number, count: number): number[] {
    // Python picks whichever of a list and a set takes less memory, and the two draw differently.
    const setSize = 21 + (count > 5 ? 4 ** Math.ceil(Math.log(count * 3) / Math.log(4)) : 0);
    if (size <= setSize) {
      const left = range(size);
      return range(count).map(() => {
        const place = this.below(left.length);
        const drawn = left[place]!;
        left[place] = left.at(-1)!;
        left.pop();
        return drawn;
      });
    }
    const drawn = new Set<number>();
    while (drawn.size < count) drawn.add(this.below(size));
    return [...drawn];
  }

  private below(limit: number): number {
    for (;;) {
      const value = this.words.next() >>> Math.clz32(limit);
      if (value < limit) return value;
    }
  }
}
