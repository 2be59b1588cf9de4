/**
 * The KV cache for fused attention, which adds to it in place.
 *
 * A column that is no longer needed stays where it is, and no token sees it. Only when there are many such columns, or
 * no room is left, are the others copied.
 */
import { range } from '../../common/numbers';
import type { Pass } from '../backend';
import { named, type CacheUse } from './cache';
import type { OrtModule } from './feeds';
import type { Gpu, Pair } from './settings';
import type { Signature } from './signature';

/** Attention is computed for unused columns too. This many may stay, or an eighth of those in use if that is more. */
const FEW_UNUSED = 64;
const MOST_UNUSED = 1 / 8;
const SPARE_ROOM = 1 / 4;

interface Arrangement {
  capacity: number;
  /** Whether the cached slots first move to the front. */
  moves: boolean;
  /** The column of the pass's first token. */
  start: number;
}

/** `used` are the columns of the cached slots, in rising order. */
export function arrange(used: readonly number[], capacity: number, tokens: number): Arrangement {
  const end = (used.at(-1) ?? -1) + 1;
  const isDense = end - used.length <= Math.max(FEW_UNUSED, MOST_UNUSED * used.length);
  if (isDense && end + tokens <= capacity) return { capacity, moves: false, start: end };
  const needed = used.length + tokens;
  // Without room to spare, the very next pass would have to copy again.
  const fits = needed * (1 + MOST_UNUSED) <= capacity;
  return { capacity: fits ? capacity : Math.ceil(needed * (1 + SPARE_ROOM)), moves: true, start: used.length };
}

export class GpuCache {
  private capacity = 0;
  private layers: Pair[] = [];
  /** A shader cannot gather within one buffer. So the first layer moves into these, and each next one into those just freed. */
  private spare?: Pair;
  private columnOfSlot: number[] = [];
  /** Attention is fused only if all layers have the same heads. */
  private readonly shape: Record<'layers' | 'heads' | 'headWidth', number>;

  constructor(
    private readonly ort: OrtModule,
    private readonly gpu: Gpu,
    { cache }: Signature,
  ) {
    const [heads, , headWidth] = cache[0]!;
    this.shape = { layers: cache.length / 2, heads, headWidth };
  }

  async use(pass: Pass): Promise<CacheUse> {
    const { Tensor } = this.ort;
    const { capacity, moves, start } = arrange(this.columnOfSlot, this.capacity, pass.tokens.length);
    if (capacity !== this.capacity) await this.resize(capacity);
    else if (moves) await this.compact();
    const count = start + pass.tokens.length;
    const ofSlot = moves ? range(count) : this.columnOfSlot.concat(pass.tokens.map((_, row) => start + row));

    const tensors = this.layers.flat();
    return {
      columns: { count, ofSlot },
      feeds: {
        ...named('past', tensors),
        lastColumn: new Tensor('int32', Int32Array.of(count - 1)),
        columnCount: new Tensor('int32', Int32Array.of(count)),
      },
      fetches: named('present', tensors),
      update: () => (this.columnOfSlot = pass.kept.map((slot) => ofSlot[slot]!)),
    };
  }

  free(): void {
    for (const tensor of [...this.layers.flat(), ...(this.spare ?? [])]) tensor.dispose();
    [this.layers, this.spare] = [[], undefined];
  }

  private async resize(capacity: number): Promise<void> {
    this.capacity = capacity;
    const old = [...this.layers];
    // The new pairs join the list at once, so that they are freed too if the memory runs out.
    for (let layer = 0; layer < this.shape.layers; layer++) this.layers.push(await this.newPair());
    await this.move(old, this.layers.slice(old.length));
    const layers = this.layers.splice(old.length);
    this.free();
    this.layers = layers;
  }

  private async compact(): Promise<void> {
    const layers = [(this.spare ??= await this.newPair()), ...this.layers];
    await this.move(this.layers, layers);
    this.spare = layers.pop();
    this.layers = layers;
  }

  private async move(sources: readonly Pair[], targets: readonly Pair[]): Promise<void> {
    if (this.columnOfSlot.length === 0) return;
    const moves = sources.map((pair, layer): [Pair, Pair] => [pair, targets[layer]!]);
    await this.gpu.gather(this.columnOfSlot, moves);
  }

  private async newPair(): Promise<Pair> {
    const dims = [1, this.shape.heads, this.capacity, this.shape.headWidth];
    return [await this.gpu.zeros(dims), await this.gpu.zeros(dims)];
  }
}
