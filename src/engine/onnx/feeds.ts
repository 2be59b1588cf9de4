/** Turns a pass into the graph's inputs. */
import type * as Ort from 'onnxruntime-web';
import { FIRST_VECTOR, type Pass } from '../backend';
import { walk, type Columns } from './mask';
import { copyRow } from './matrix';
import { locate, type Signature } from './signature';
import { headRows } from './summary';

export type OrtModule = Pick<typeof Ort, 'InferenceSession' | 'Tensor' | 'env'>;

type Tensor = Ort.Tensor;
type Feeds = Record<string, Tensor>;

/** An empty list gets one entry, because some operators fail on an empty tensor. */
const indices = (ort: OrtModule, values: ArrayLike<number>): Tensor =>
  new ort.Tensor('int32', values.length > 0 ? Int32Array.from(values) : new Int32Array(1));

function vectorsOf(
  ort: OrtModule,
  signature: Signature,
  tokens: readonly number[],
  given: readonly Float32Array[],
): Tensor {
  const { width, embedding } = signature;
  const vectors = new Float32Array(Math.max(1, tokens.length) * width);
  tokens.forEach((token, row) => {
    const target = vectors.subarray(row * width, (row + 1) * width);
    const [slice, place] = locate(signature, token);
    if (token >= FIRST_VECTOR) target.set(given[token - FIRST_VECTOR]!);
    else copyRow(embedding![slice]!, place, target);
  });
  return new ort.Tensor('float32', vectors, [vectors.length / width, width]);
}

/** Where the graph holds the embedding, only token ids and the given vectors are uploaded. */
function inputFeeds(ort: OrtModule, signature: Signature, { tokens }: Pass, given: readonly Float32Array[]): Feeds {
  if (signature.embedding) return { embedded: vectorsOf(ort, signature, tokens, given) };
  const lookups = signature.slices.map((): number[] => []);
  const givenTokens: number[] = [];
  const places = tokens.map((token) => {
    const [slice, place] = locate(signature, token);
    if (token >= FIRST_VECTOR) return { list: lookups.length, entry: givenTokens.push(token) - 1 };
    return { list: slice, entry: lookups[slice]!.push(place) - 1 };
  });
  const starts = [0];
  for (const { length } of lookups) starts.push(starts.at(-1)! + Math.max(1, length));
  const order = places.map(({ list, entry }) => starts[list]! + entry);
  return {
    ...Object.fromEntries(lookups.map((list, slice) => [`lookups${slice}`, indices(ort, list)])),
    given: vectorsOf(ort, signature, givenTokens, given),
    order: indices(ort, order),
  };
}

function tableFeeds(ort: OrtModule, { tables }: Signature, { tokens }: Pass): Feeds {
  const tensors = tables.map(({ width, sliceRows, slices }) => {
    const vectors = new Float32Array(tokens.length * width);
    tokens.forEach((token, row) =>
      copyRow(
        slices[Math.floor(token / sliceRows)]!,
        token % sliceRows,
        vectors.subarray(row * width, (row + 1) * width),
      ),
    );
    return new ort.Tensor('float32', vectors, [tokens.length, width]);
  });
  return Object.fromEntries(tensors.map((tensor, index) => [`table${index}`, tensor]));
}

function treeFeeds(ort: OrtModule, { windows }: Signature, { parents, positions }: Pass, columns: Columns): Feeds {
  const { first, last, depth } = walk(parents, columns);
  const ofTokens = (values: ArrayLike<number>): Tensor => indices(ort, values).reshape([positions.length, 1]);
  const earliest = (window: number): Tensor => ofTokens(positions.map((at) => Math.max(0, at - window + 1)));
  return {
    first: indices(ort, first),
    last: indices(ort, last),
    depth: indices(ort, depth),
    angleRows: indices(ort, depth),
    own: ofTokens(first.subarray(-positions.length)),
    positions: indices(ort, positions),
    longPositions: new ort.Tensor('int64', BigInt64Array.from(positions, BigInt), [1, positions.length]),
    ...Object.fromEntries(windows.map((window) => [`earliest${window}`, earliest(window)])),
  };
}

/** `asked` are the rows that leave the last layer. `rows` and `states` count among those. */
function headFeeds(ort: OrtModule, signature: Signature, pass: Pass): Feeds {
  const rows = headRows(pass);
  const all = pass.wantsStates ? [...pass.tokens.keys()] : [];
  // Only the slice that holds a token is read for it, so the others may pick anything.
  const picks = (width: number): number[] =>
    pass.predictions.map(({ row, token }) => rows.get(row)! * width + (locate(signature, token)[1] % width));
  const choosing = pass.choosing.map((row) => rows.get(row)!);
  return {
    asked: indices(ort, pass.wantsStates ? all : [...rows.keys()]),
    rows: indices(ort, [...(pass.wantsStates ? rows.keys() : rows.values())]),
    states: indices(ort, all),
    choosing: indices(ort, choosing),
    ...Object.fromEntries(signature.slices.map((width, slice) => [`picks${slice}`, indices(ort, picks(width))])),
  };
}

/** Every input that a decoder's graph may have, apart from those of the caches, RoPE and recurrent layers. */
export function feedsFor(
  ort: OrtModule,
  signature: Signature,
  pass: Pass,
  columns: Columns,
  given: readonly Float32Array[],
): Feeds {
  return {
    ...inputFeeds(ort, signature, pass, given),
    ...tableFeeds(ort, signature, pass),
    ...treeFeeds(ort, signature, pass, columns),
    ...headFeeds(ort, signature, pass),
  };
}
