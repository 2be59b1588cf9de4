import { range, scramble } from '../../common/numbers';

/** Random draws that follow from a text. They use only integers, so every device makes the same ones. */
export class Random {
  private state = 0;

  constructor(...seed: (string | number)[]) {
    for (const letter of seed.join(' ')) this.state = scramble(this.state + letter.codePointAt(0)!);
  }

  /** From `low` up to but not including `high`. */
  between(low: number, high: number): number {
    this.state = (this.state + 0x9e3779b9) >>> 0;
    return low + ((high - low) * scramble(this.state)) / 2 ** 32;
  }

  below(count: number): number {
    return Math.floor(this.between(0, count));
  }

  choice<T>(options: readonly T[]): T {
    return options[this.below(options.length)]!;
  }

  /** No option is drawn twice. */
  sample<T>(options: readonly T[], count: number): T[] {
    const left = [...options];
    return range(count).map(() => left.splice(this.below(left.length), 1)[0]!);
  }
}
