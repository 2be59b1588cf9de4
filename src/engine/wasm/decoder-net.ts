/** The `Net` that the kernels run. */
import { range } from '../../common/numbers';
import type { Attention, Net, Rope } from '../../models/architectures/net';
import { FIRST_VECTOR } from '../loaded';
import type { Pass } from '../packing';
import { layoutOf, VOCABULARY_SLICE, vocabularySlices } from '../weights/layout';
import type { CacheShape } from './cache';
import { Head, type Predicted } from './head';
import type { Room } from './heap';
import { Kernel, TILE_ROWS } from './kernels/protocol';
import { readRows, tilesIn } from './rows';
import { KernelNet, type Held } from './net';
import { Value, type Frame } from './program';
import { sightInTree, type Sight } from './sight';

interface PassFrame extends Frame {
  pass: Pass;
  vectors: readonly Float32Array[];
  /** In the cache, by slot. */
  places: readonly number[];
  /** The rows of the pass that are still computed, in rising order. */
  active: number[];
  /** What was written for this pass already. */
  sights: Map<number, Sight>;
  turns: Set<Rope>;
  predicted?: Predicted;
  states?: Float32Array;
}

function wantedRows({ tokens, predictions, choosing, wantsStates }: Pass): number[] {
  if (wantsStates) return range(tokens.length);
  return [...new Set([...predictions.map(({ row }) => row), ...choosing])].sort((a, b) => a - b);
}

export class DecoderNet extends KernelNet<PassFrame> implements Net {
  width = 0;
  readonly cacheShape: CacheShape = { layers: 0, heads: 0, width: 0 };
  private embedding?: { module: string; slices: Held[] };
  private readonly freshPlaces = this.room();
  /** By window, and by RoPE. */
  private readonly tables = new Map<number | Rope, Room>();

  run(
    pass: Pass,
    places: readonly number[],
    vectors: readonly Float32Array[],
  ): Pick<PassFrame, 'predicted' | 'states'> {
    const rows = pass.tokens.length;
    this.freshPlaces.write(places.slice(-rows));
    const frame = { rows, pass, vectors, places, active: range(rows), sights: new Map(), turns: new Set<Rope>() };
    return this.program.run(frame);
  }

  embed(module: string, vocabulary: number, width: number): Value {
    const slices = vocabularySlices(module, this.precision, vocabulary, width).map((layout) => this.matrix(layout));
    [this.embedding, this.width] = [{ module, slices }, width];
    const x = new Value(width);
    return this.step(x, [], (out, { pass, vectors }) =>
      pass.tokens.forEach((token, row) => {
        const to = out + row * x.stride;
        if (token >= FIRST_VECTOR) this.machine.heap.floats(to, width).set(vectors[token - FIRST_VECTOR]!);
        else slices[Math.floor(token / VOCABULARY_SLICE)]!().copyRows(token % VOCABULARY_SLICE, 1, to);
      }),
    );
  }

  /** The table is small, so it is not rounded. */
  embedPositions(module: string, contextLength: number, width: number): Value {
    const table = this.matrix(layoutOf(module, 'f32', contextLength, width));
    const x = new Value(width);
    return this.step(x, [], (out, { pass }) =>
      pass.positions.forEach((position, row) => table().copyRows(position, 1, out + row * x.stride)),
    );
  }

  conv1d(x: Value, module: string, width: number): Value {
    return this.product(x, { ...layoutOf(module, this.precision, width, x.width), isTransposed: true }, module);
  }

  thirds(x: Value, groups: number): [Value, Value, Value] {
    const bytes = (4 * x.width) / 3 / groups;
    return range(3).map((third) => {
      const part = new Value(x.width / 3);
      return this.step(part, [x], (out, { rows }) => {
        const memory = this.machine.heap.bytes();
        for (let row = 0; row < rows; row++) {
          for (let group = 0; group < groups; group++) {
            const from = x.address + row * x.stride + (3 * group + third) * bytes;
            memory.copyWithin(out + row * part.stride + group * bytes, from, from + bytes);
          }
        }
      });
    }) as [Value, Value, Value];
  }

  rope(x: Value, rope: Rope): Value {
    return this.step(new Value(x.width), [x], (out, frame) => {
      const given = [x.address, x.stride, x.width, rope.headWidth, rope.frequencies.length, this.turns(rope, frame)];
      this.machine.run(Kernel.Rotate, tilesIn(frame.rows), ...given, out);
    });
  }

  attend(query: Value, key: Value, value: Value, attention: Attention): Value {
    const { heads, keyValueHeads, window = Infinity } = attention;
    const shape = Object.assign(this.cacheShape, { heads: keyValueHeads, width: query.width / heads });
    const layer = shape.layers++;
    const position = this.program.add([key, value], (frame) => {
      this.keep(key, value, frame.rows, this.freshPlaces.address, shape, layer);
      if (layer === shape.layers - 1) this.dropUnwantedRows(frame, this.program.aliveAfter(position));
    });
    return this.attended(query, attention, shape, layer, (frame) => this.sight(frame, heads / keyValueHeads, window));
  }

  predict(x: Value, module: string, vocabulary: number, cap = 0): void {
    const layouts = vocabularySlices(module, this.precision, vocabulary, x.width);
    const slices = module === this.embedding?.module ? this.embedding.slices : layouts.map((one) => this.matrix(one));
    const head = this.own(new Head(this.machine, slices, cap));
    const packed = this.packed(x, layouts[0]!);
    this.program.add([x, packed], (frame) => {
      const { pass, active } = frame;
      if (pass.wantsStates) frame.states = readRows(this.machine, x.address, frame.rows, x.width);
      if (pass.predictions.length + pass.choosing.length > 0)
        frame.predicted = head.predict(packed.address, pass, active);
    });
  }

  /** Once the last keys and values are kept, no row helps another, and only those that predict something go on. */
  private dropUnwantedRows(frame: PassFrame, alive: readonly Value[]): void {
    const memory = this.machine.heap.bytes();
    frame.active = wantedRows(frame.pass);
    if (frame.active.length === frame.rows) return;
    for (const { address, stride } of alive) {
      frame.active.forEach((row, place) => {
        if (row > place)
          memory.copyWithin(address + place * stride, address + row * stride, address + (row + 1) * stride);
      });
    }
    frame.rows = frame.active.length;
    frame.sights.clear();
  }

  private table(key: number | Rope): Room {
    if (!this.tables.has(key)) this.tables.set(key, this.room());
    return this.tables.get(key)!;
  }

  private sight({ pass, places, active, sights }: PassFrame, group: number, window: number): [Sight, number] {
    const room = this.table(window);
    if (!sights.has(window)) {
      const slots = active.map((row) => places.length - pass.tokens.length + row);
      const sight = sightInTree({ parents: pass.parents, places }, slots, group, window);
      room.write(sight.words);
      sights.set(window, sight);
    }
    return [sights.get(window)!, room.address];
  }

  private turns(rope: Rope, { pass, rows, turns }: PassFrame): number {
    const room = this.table(rope);
    if (turns.has(rope)) return room.address;
    const length = 2 * rope.frequencies.length * tilesIn(rows) * TILE_ROWS;
    const table = this.machine.heap.floats(room.reserve(4 * length), length);
    let at = 0;
    for (const position of pass.positions) {
      for (const frequency of rope.frequencies) {
        const angle = Math.fround(position * frequency);
        table[at++] = rope.amplitude * Math.cos(angle);
        table[at++] = rope.amplitude * Math.sin(angle);
      }
    }
    turns.add(rope);
    return room.address;
  }
}
