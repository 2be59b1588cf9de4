/** The adapter that training starts from. */
import { range, scramble } from '../../common/numbers';
import { ofKind } from '../../models/architectures/operations';
import { flattened, type AdapterLayer, type Trainer } from '../../requests/trainer';
import type { Adapter, Plan } from '../backend';

const NEW_RANK = 8;

/** As PEFT starts one: `down` is random and `up` is zero, so it changes nothing yet. */
function newAdapter(place: number, inputs: number, outputs: number): Adapter {
  const noise = (at: number): number => scramble(scramble(place + 1) + at) / 2 ** 31 - 1;
  const down = Float32Array.from(range(inputs * NEW_RANK), (at) => noise(at) / Math.sqrt(inputs));
  return { rank: NEW_RANK, down, up: new Float32Array(outputs * NEW_RANK) };
}

/** The model's own adapters, or a new one on every linear layer if it has none. */
export function adapterToTrain({ operations, adapters }: Plan): Pick<Trainer, 'layers' | 'factors'> {
  const hasOwn = [...(adapters?.values() ?? [])].some(({ rank }) => rank > 0);
  const all = ofKind(operations, 'linear').flatMap(({ weight: { name }, width: outputs, inputs: [x] }, place) => {
    const adapter = hasOwn ? adapters!.get(name) : newAdapter(place, x!.width, outputs);
    if (!adapter?.rank) return [];
    return { adapter, layer: { name, rank: adapter.rank, inputs: x!.width, outputs } satisfies AdapterLayer };
  });
  return { layers: all.map(({ layer }) => layer), factors: flattened(all.map(({ adapter }) => adapter)) };
}
