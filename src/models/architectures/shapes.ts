/** The tensors that a net needs, with their shapes as the checkpoint stores them. */
import { record, type Model, type Net } from './net';
import { weightsIn } from './operations';

export function shapesIn(describe: (net: Net) => void): Map<string, number[]> {
  return new Map(weightsIn(record(describe)).map(({ name, shape }) => [name, shape]));
}

export function shapesOf(model: Model, headModule: string): Map<string, number[]> {
  return shapesIn((net) => {
    model.vision?.tower.describe(net);
    model.vision?.connector.describe(net);
    model.describe(net, headModule);
  });
}
