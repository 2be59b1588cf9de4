/**
 * Images to vectors, by way of the store. The tower's output is kept, since it is nearly all the cost and tuning seldom
 * changes it. The connector's is kept too, since it is far smaller. Neither net is built until its output is missing.
 */
import { createXXHash128 } from 'hash-wasm';
import { once } from '../../data/files';
import { isInputError, messageOf } from '../../common/errors';
import { sha256 } from '../../common/hash';
import { ENGINE_SEMANTICS, type Images, type Precision } from '../../requests/engine';
import { record, type Vision, type VisionPart } from '../../models/architectures/net';
import { shapesIn } from '../../models/architectures/shapes';
import { allFinite } from '../../models/weights/widen';
import type { LoadedVisionPart } from '../backend';
import { notANumber } from '../faults';
import { bytesOf } from '../onnx/onnx';
import { decodeImage } from '../images/decode';
import type { Processor } from '../../models/processor';
import { tilesOf } from '../images/idefics3';
import { checkTower } from '../known-answer';
import type { Runtime } from '../runtime/runtime';
import type { Weights } from '../../models/weights/weights';
import { patchesOf } from './patches';
import { tileCount, type Grid } from './prompt';

/** What a part emitted for an image: tile after tile, and token after token. */
export interface Encoding extends Grid {
  values: Float32Array;
}

export interface ImageOrder {
  image: string;
  isSplit: boolean;
  images: Images;
  /** Called after each tile of the tower's, with the share that is done. If it rejects, the work stops there. */
  onShare(share: number): Promise<void>;
}

export interface VisionPlan {
  vision: Vision;
  processor: Processor;
  weights: Weights;
  precision: Precision;
}

/** The fault is one item's, so the others go on. */
export class ItemFault extends Error {}

function blameItem(error: unknown): never {
  throw new ItemFault(messageOf(error));
}

interface Part {
  /** Of its settings and its weights' values, whatever files, adapters or merges they come from. */
  hash(): Promise<string>;
  session(): Promise<LoadedVisionPart>;
}

interface Tiles extends Grid {
  tile(index: number): Float32Array;
}

/** A stored encoding opens with its grid. */
const GRID_VALUES = 2;

async function hashOf(part: VisionPart, weights: Weights): Promise<string> {
  const hasher = await createXXHash128();
  for (const [name, [rows]] of shapesIn(part.describe)) hasher.update(bytesOf(await weights(name, 0, rows!)));
  return JSON.stringify([part.settings, hasher.digest()]);
}

export class ImageEncoder {
  private readonly parts: Record<'tower' | 'connector', Part>;
  private readonly opened: LoadedVisionPart[] = [];

  constructor(
    runtime: Runtime,
    private readonly plan: VisionPlan,
  ) {
    const { vision, weights, precision } = plan;
    const partOf = (part: VisionPart): Part => ({
      hash: once(() => hashOf(part, weights)),
      session: once(async () => {
        const operations = record(part.describe);
        if (part === vision.tower) await checkTower(runtime, precision, runtime.variantFor(operations));
        const session = await runtime.loadVisionPart({ operations, weights, precision });
        this.opened.push(session);
        return session;
      }),
    });
    this.parts = { tower: partOf(vision.tower), connector: partOf(vision.connector) };
  }

  /** The tower's output. */
  async features(order: ImageOrder): Promise<Encoding> {
    return (await this.read(order)).features();
  }

  /** The connector's output, which takes the place of the decoder's tokens. */
  async tokens(order: ImageOrder): Promise<Encoding> {
    const { key, features } = await this.read(order);
    return this.encode('connector', await sha256(key + (await this.parts.connector.hash())), order, async () => {
      const { values, ...grid } = await features();
      const length = values.length / tileCount(grid);
      return { ...grid, tile: (index) => values.subarray(index * length, (index + 1) * length) };
    });
  }

  async close(): Promise<void> {
    for (const session of this.opened) await session.close();
  }

  private async read(order: ImageOrder): Promise<{ key: string; features(): Promise<Encoding> }> {
    const { vision, processor, precision } = this.plan;
    const { image, images, isSplit } = order;
    const source = [await this.parts.tower.hash(), processor, isSplit, await images.sha256(image).catch(blameItem)];
    const key = await sha256(JSON.stringify([ENGINE_SEMANTICS, precision, ...source]));
    const cut = async (): Promise<Tiles> => {
      const bytes = await images.read(image).catch(blameItem);
      try {
        const { tile, rows, columns } = tilesOf(await decodeImage(bytes), processor, isSplit);
        return { rows, columns, tile: (index) => patchesOf(tile(index), vision) };
      } catch (error) {
        throw isInputError(error) ? new ItemFault(error.message) : error;
      }
    };
    return { key, features: () => this.encode('tower', key, order, cut) };
  }

  private async encode(
    name: 'tower' | 'connector',
    key: string,
    { images, onShare }: ImageOrder,
    inputs: () => Promise<Tiles>,
  ): Promise<Encoding> {
    const { tokens, width } = this.plan.vision[name];
    const lengthOf = (grid: Grid): number => GRID_VALUES + tileCount(grid) * tokens * width;
    const unpacked = (all: Float32Array): Encoding => ({
      rows: all[0]!,
      columns: all[1]!,
      values: all.subarray(GRID_VALUES),
    });
    const stored = await images.getEncoding(key);
    if (stored && stored.length === lengthOf(unpacked(stored))) return unpacked(stored);

    const tiles = await inputs();
    const session = await this.parts[name].session();
    const all = new Float32Array(lengthOf(tiles));
    all.set([tiles.rows, tiles.columns]);
    for (let index = 0; index < tileCount(tiles); index++) {
      const values = await session.run(tiles.tile(index));
      if (!allFinite(values)) throw notANumber('a vector for an image');
      all.set(values, GRID_VALUES + index * tokens * width);
      if (name === 'tower') await onShare((index + 1) / tileCount(tiles));
    }
    // One that cannot be stored is still right, and is computed again next time.
    await images.putEncoding(key, all).catch(() => undefined);
    return unpacked(all);
  }
}
