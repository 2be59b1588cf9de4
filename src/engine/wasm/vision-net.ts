/** The `VisionNet` that the kernels run. */
import type { VisionNet } from '../../models/architectures/net';
import { layoutOf } from '../weights/layout';
import { Cache, type CacheShape } from './cache';
import { readRows, writeRows } from './rows';
import { KernelNet } from './net';
import { Value, type Frame } from './program';
import { sightOfAll, type Sight } from './sight';

interface TileFrame extends Frame {
  given: Float32Array;
  emitted?: Float32Array;
}

/** Every layer and every tile uses the same places, since no key outlives its layer. */
interface Patches {
  places: number;
  sight: [Sight, number];
}

export class VisionKernelNet extends KernelNet<TileFrame> implements VisionNet {
  private width = 0;
  private patches?: Patches;

  run(given: Float32Array): Float32Array {
    return this.program.run({ rows: given.length / this.width, given }).emitted!;
  }

  /** Patches do not overlap, so the convolution is a product. Its matrix is small, and is not rounded. */
  embedPatches(module: string, patchSize: number, width: number): Value {
    const pixels = this.receive(3 * patchSize ** 2);
    return this.product(pixels, layoutOf(module, 'f32', width, pixels.width), module);
  }

  embedPlaces(module: string, patches: number, width: number): Value {
    const table = this.matrix(layoutOf(module, 'f32', patches, width));
    return this.step(new Value(width), [], (out) => table().copyRows(0, patches, out));
  }

  attendAll(query: Value, key: Value, value: Value, heads: number): Value {
    const shape = { layers: 1, heads, width: query.width / heads };
    this.program.add([key, value], ({ rows }) => {
      this.patches ??= this.placePatches(shape, rows);
      this.keep(key, value, rows, this.patches.places, shape, 0);
    });
    return this.attended(query, { heads, keyValueHeads: heads }, shape, 0, () => this.patches!.sight);
  }

  receive(width: number): Value {
    this.width = width;
    return this.step(new Value(width), [], (out, { given }) => writeRows(this.machine, given, width, out));
  }

  shuffle(x: Value, side: number, factor: number): Value {
    const joined = new Value(x.width * factor ** 2);
    this.program.add([], (frame) => (frame.rows /= factor ** 2));
    return this.step(joined, [x], (out) => {
      const memory = this.machine.heap.bytes();
      for (let patch = 0; patch < side ** 2; patch++) {
        const [down, across] = [Math.floor(patch / side), patch % side];
        const token = Math.floor(down / factor) * (side / factor) + Math.floor(across / factor);
        const within = (down % factor) * factor + (across % factor);
        const from = x.address + patch * x.stride;
        memory.copyWithin(out + token * joined.stride + within * x.width * 4, from, from + x.width * 4);
      }
    });
  }

  emit(x: Value): void {
    this.program.add([x], (frame) => (frame.emitted = readRows(this.machine, x.address, frame.rows, x.width)));
  }

  private placePatches(shape: CacheShape, patches: number): Patches {
    const cache = this.own(new Cache(this.machine.heap, shape));
    cache.add(patches);
    const sight = sightOfAll(cache.places);
    return { places: this.room().write(cache.places), sight: [sight, this.room().write(sight.words)] };
  }
}
