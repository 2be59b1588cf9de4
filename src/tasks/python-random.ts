/** Python's `random.Random`, as far as `sample` needs it: the Mersenne Twister, and CPython's way to draw from it. */
import { range } from '../common/numbers';

const WORDS = 624;
const SHIFT = 397;

/** The reference `init_by_array`, for a key of one word. */
function seededState(seed: number): Uint32Array {
  const state = new Uint32Array(WORDS);
  const spread = (index: number, factor: number): number =>
    Math.imul(state[index - 1]! ^ (state[index - 1]! >>> 30), factor);
  state[0] = 19650218;
  for (let index = 1; index < WORDS; index++) state[index] = spread(index, 1812433253) + index;
  for (let step = 0; step < 2 * WORDS - 1; step++) {
    const index = 1 + (step % (WORDS - 1));
    const isKeying = step < WORDS;
    state[index] = (state[index]! ^ spread(index, isKeying ? 1664525 : 1566083941)) + (isKeying ? seed : -index);
    if (index === WORDS - 1) state[0] = state[index];
  }
  state[0] = 0x80000000;
  return state;
}

export class PythonRandom {
  private readonly state: Uint32Array;
  private index = 0;

  constructor(seed: number) {
    this.state = seededState(seed);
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
      const value = this.word() >>> Math.clz32(limit);
      if (value < limit) return value;
    }
  }

  private word(): number {
    const { state, index } = this;
    this.index = (index + 1) % WORDS;
    const joined = (state[index]! & 0x80000000) | (state[this.index]! & 0x7fffffff);
    let bits = (state[index] = state[(index + SHIFT) % WORDS]! ^ (joined >>> 1) ^ (joined & 1 ? 0x9908b0df : 0));
    bits ^= bits >>> 11;
    bits ^= (bits << 7) & 0x9d2c5680;
    bits ^= (bits << 15) & 0xefc60000;
    return bits ^ (bits >>> 18);
  }
}
