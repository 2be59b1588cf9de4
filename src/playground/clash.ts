/** Measures how a stage's update runs into the weights that an older task leans on. */
import { groupBy } from '../common/groups';
import { sum } from '../common/numbers';
import type { AdapterLayer } from '../requests/trainer';
import type { Clash, WeightGrid } from './view';

/** A cell of the maps is a square of so many weights a side. */
const CELL = 8;
const LEANED_SHARE = 0.1;

/** A matrix lies with its longer side across, so that all are as high as the model is wide. */
const isTurned = ({ inputs, outputs }: AdapterLayer): boolean => outputs > inputs;
const cellsAcross = ({ inputs, outputs }: AdapterLayer): number => Math.max(inputs, outputs) / CELL;

export function gridOf(layers: readonly AdapterLayer[]): WeightGrid {
  const kinds = [...groupBy(layers, ({ name }) => name.split('.').at(-2)!)];
  const matrices = kinds.map(([name, [first]]) => ({ name, columns: cellsAcross(first!) }));
  const layerRows = layers[0]!.inputs / CELL;
  const columns = sum(matrices.map((matrix) => matrix.columns));
  return { rows: (layerRows * layers.length) / matrices.length, layerRows, columns, matrices };
}

/** The mean of each cell's weights. */
function mapOf(layers: readonly AdapterLayer[], weights: Float32Array): Float32Array {
  const { rows, layerRows, columns } = gridOf(layers);
  const cells = new Float32Array(rows * columns);
  let [at, across] = [0, 0];
  for (const layer of layers) {
    const corner = Math.floor(across / columns) * layerRows * columns + (across % columns);
    const [byOutput, byInput] = isTurned(layer) ? [1, columns] : [columns, 1];
    for (let output = 0; output < layer.outputs; output++) {
      for (let input = 0; input < layer.inputs / CELL; input++) {
        let total = 0;
        for (const end = at + CELL; at < end; at++) total += weights[at]!;
        cells[corner + Math.floor(output / CELL) * byOutput + input * byInput]! += total / CELL ** 2;
      }
    }
    across += cellsAcross(layer);
  }
  return cells;
}

type Measured = Pick<Clash, 'leans' | 'moved' | 'overlap' | 'total' | 'onLeanedTenth'>;

/** The function takes the square of what a stage has added to each weight. */
export function clashesWith(
  layers: readonly AdapterLayer[],
  importance: Float32Array,
): (squares: Float32Array) => Measured {
  const leastLeaned = importance.toSorted()[Math.floor((1 - LEANED_SHARE) * importance.length)]!;
  const leans = mapOf(layers, importance);
  return (squares) => {
    const products = new Float32Array(squares.length);
    let [all, onLeaned] = [0, 0];
    for (let weight = 0; weight < squares.length; weight++) {
      products[weight] = squares[weight]! * importance[weight]!;
      all += squares[weight]!;
      if (importance[weight]! >= leastLeaned) onLeaned += squares[weight]!;
    }
    const [moved, overlap] = [mapOf(layers, squares), mapOf(layers, products)];
    return { leans, moved, overlap, total: sum(overlap) / overlap.length, onLeanedTenth: onLeaned / all || 0 };
  };
}
