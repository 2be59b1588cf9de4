/**
 * Turns images into vectors. The tower's output is stored, because it is nearly all the cost and fine-tuning seldom
 * changes it. The connector's is stored too, because it is far smaller. Neither is loaded until an output is missing.
 */
import { createXXHash128 } from 'hash-wasm';
import { isInputError, messageOf } from '../../common/errors';
import { sha256 } from '../../common/hash';
import { once } from '../../data/files';
import { record, type Vision, type VisionPart } from '../../models/architectures/net';
import { weightsIn, type Operation } from '../../models/architectures/operations';
import { equalParts } from '../../models/architectures/vision/vision';
import type { Grid, Processor } from '../../models/processors/processor';
import { allFinite } from '../../models/weights/widen';
import { ENGINE_SEMANTICS, type Images, type Precision } from '../../requests/engine';
import type { LoadedVisionPart, Plan } from '../backend';
import { ItemFault, notANumber } from '../faults';
import { decodeImage } from '../images/decode';
import type { Picture } from '../images/picture';
import { checkTower } from '../known-answer';
import { bytesOf } from '../onnx/onnx';
import type { Runtime } from '../runtime/runtime';
import { tilesOf, type Tiles } from './tiles';

/** A part's output for one image: tile after tile, in a tile result after result, and in a result row after row. */
export type Encoding = Grid & { values: Float32Array };

interface ImageOrder {
  image: string;
  /** Its pixels, if the caller has them and no file. */
  picture?: Picture;
  isSplit: boolean;
  images: Images;
  /** Is called after each tile that the tower encodes. If it rejects, the work stops there. */
  onShare(share: number): Promise<void>;
}

interface CachedPart {
  hash(): Promise<string>;
  /** `inputs` is called only if nothing is stored under `key`. */
  encode(key: string, inputs: () => Promise<Tiles>, order: ImageOrder): Promise<Encoding>;
}

export interface ImageEncoder {
  /** The tower's output. */
  features(order: ImageOrder): Promise<Encoding>;
  /** The connector's output, which takes the place of the image's tokens in a prompt. */
  tokens(order: ImageOrder): Promise<Encoding>;
  close(): Promise<void>;
}

function blameItem(error: unknown): never {
  throw new ItemFault(messageOf(error));
}

/** An encoding is stored as its grid's rows and columns, followed by its values. */
const unpacked = (all: Float32Array): Encoding => ({ rows: all[0]!, columns: all[1]!, values: all.subarray(2) });

export function imageEncoderOf(
  runtime: Runtime,
  planFor: (operations: Operation[]) => Promise<Plan>,
  precision: Precision,
  vision: Vision,
  settings: Processor,
): ImageEncoder {
  const loaded: LoadedVisionPart[] = [];
  const { processor } = vision;

  function cachedPart(part: VisionPart): CachedPart {
    const operations = record(part.describe);
    const results = operations.at(-1)!.inputs.length;
    const lengthOf = (grid: Grid, tiles = processor.tileCount(grid)): number =>
      2 + tiles * results * part.rowsOf(grid) * part.width;
    const plan = once(() => planFor(operations));
    const readers = new Map(
      weightsIn(operations).map(({ name, shape }) => [
        name,
        once(async () => (await plan()).weights(name, 0, shape[0]!)),
      ]),
    );
    const read = (tensor: string): Promise<Float32Array> => readers.get(tensor)!();

    // The weights' values are hashed, so it does not matter which files or merges they come from.
    const hash = once(async () => {
      const [hasher, { weights, adapters }] = [await createXXHash128(), await plan()];
      for (const { name, shape } of weightsIn(operations)) {
        hasher.update(bytesOf(await weights(name, 0, shape[0]!)));
        const adapter = adapters?.get(name);
        if (adapter) hasher.update(bytesOf(adapter.down)).update(bytesOf(adapter.up));
      }
      return JSON.stringify([part.settings, hasher.digest()]);
    });

    const load = once(async () => {
      if (part === vision.tower) await checkTower(runtime, precision, runtime.variantFor(operations));
      const net = await runtime.loadVisionPart(await plan());
      loaded.push(net);
      return net;
    });

    const encode: CachedPart['encode'] = async (key, inputs, { images, onShare }) => {
      const stored = await images.getEncoding(key);
      if (stored && stored.length === lengthOf(unpacked(stored))) return unpacked(stored);

      const tiles = await inputs();
      const [net, all] = [await load(), new Float32Array(lengthOf(tiles))];
      const count = processor.tileCount(tiles);
      all.set([tiles.rows, tiles.columns]);
      for (let index = 0; index < count; index++) {
        const tile = tiles.tile(index);
        const { vectors, ...details } = (await part.inputOf?.(tile, tiles, read)) ?? { vectors: tile };
        const values = await net.run(vectors, { ...details, groups: part.groupsOf?.(tiles) });
        if (!allFinite(values)) throw notANumber('a vector for an image');
        all.set(values, lengthOf(tiles, index));
        if (part === vision.tower) await onShare((index + 1) / count);
      }
      // An encoding that cannot be stored is still right, and is computed again next time.
      await images.putEncoding(key, all).catch(() => undefined);
      return unpacked(all);
    };

    return { hash, encode };
  }

  const [tower, connector] = [cachedPart(vision.tower), cachedPart(vision.connector)];

  async function keyOf({ image, images, isSplit }: ImageOrder): Promise<string> {
    const source = [await tower.hash(), settings, isSplit, await images.sha256(image).catch(blameItem)];
    return sha256(JSON.stringify([ENGINE_SEMANTICS, precision, ...source]));
  }

  async function cut({ image, picture, images, isSplit }: ImageOrder): Promise<Tiles> {
    if (picture) return tilesOf(picture, processor, settings, isSplit);
    const bytes = await images.read(image).catch(blameItem);
    try {
      return tilesOf(await decodeImage(bytes), processor, settings, isSplit);
    } catch (error) {
      throw isInputError(error) ? new ItemFault(error.message) : error;
    }
  }

  return {
    features: async (order) => tower.encode(await keyOf(order), () => cut(order), order),
    async tokens(order) {
      const key = await keyOf(order);
      async function features(): Promise<Tiles> {
        const { values, ...grid } = await tower.encode(key, () => cut(order), order);
        const tiles = equalParts(values, processor.tileCount(grid));
        return { ...grid, tile: (index) => tiles[index]! };
      }
      return connector.encode(await sha256(key + (await connector.hash())), features, order);
    },
    async close() {
      for (const net of loaded) await net.close();
    },
  };
}
