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
import { emptyBuffer, gatherColumns, type Pair } from './gpu-buffers';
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
    private readonly device: GPUDevice,
    { cache }: Signature,
  ) {
    const [heads, , headWidth] = cache[0]!;
    this.shape = { layers: cache.length / 2, heads, headWidth };
  }

  use(pass: Pass): CacheUse {
    const { Tensor } = this.ort;
    const { capacity, moves, start } = arrange(this.columnOfSlot, this.capacity, pass.tokens.length);
    if (capacity !== this.capacity) this.resize(capacity);
    else if (moves) this.compact();
    const count = start + pass.tokens.length;
    const ofSlot = moves ? range(count) : this.columnOfSlot.concat(pass.tokens.map((_, row) => start + row));

    const dims = [1, this.shape.heads, capacity, this.shape.headWidth];
    const tensors = this.layers
      .flatMap(({ keys, values }) => [keys, values])
      .map((buffer) => Tensor.fromGpuBuffer(buffer, { dataType: 'float32', dims }));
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
    for (const { keys, values } of [...this.layers, ...(this.spare ? [this.spare] : [])]) {
      keys.destroy();
      values.destroy();
    }
    [this.layers, this.spare] = [[], undefined];
  }

  private resize(capacity: number): void {
    this.capacity = capacity;
    const layers = range(this.shape.layers).map(() => this.newPair());
    this.move(layers);
    this.free();
    this.layers = layers;
  }

  private compact(): void {
    const layers = [this.spare ?? this.newPair(), ...this.layers];
    this.move(layers);
    this.spare = layers.pop();
    this.layers = layers;
  }

  private move(targets: readonly Pair[]): void {
    if (this.columnOfSlot.length === 0) return;
    const moves = this.layers.map((pair, layer): [Pair, Pair] => [pair, targets[layer]!]);
    gatherColumns(this.device, this.shape, this.columnOfSlot, moves);
  }

  private newPair(): Pair {
    const bytes = 4 * this.shape.heads * this.capacity * this.shape.headWidth;
    return { keys: emptyBuffer(this.device, bytes), values: emptyBuffer(this.device, bytes) };
  }
}
