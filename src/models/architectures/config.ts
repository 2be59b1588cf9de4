/** Reads config.json. A setting that changes the arithmetic is either computed or refused by name, never ignored. */
import * as v from 'valibot';
import { InputError } from '../../common/errors';
import { list } from '../../common/words';
import type { Activation } from './operations';

export const Size = v.pipe(v.number(), v.safeInteger(), v.minValue(1), v.maxValue(2 ** 24));
export const LayerCount = v.pipe(Size, v.maxValue(1000));
/** The kernels of convolutions and of recurrent layers take four channels at a time. */
export const Quads = v.pipe(Size, v.multipleOf(4));
export const Positive = v.pipe(v.number(), v.gtValue(0));
export const Flag = v.optional(v.boolean(), false);

const ACTIVATIONS = new Map<string, Activation>([
  ['silu', 'silu'],
  ['swish', 'silu'],
  ['gelu', 'gelu'],
  ['gelu_fast', 'gelu_tanh'],
  ['gelu_new', 'gelu_tanh'],
  ['gelu_pytorch_tanh', 'gelu_tanh'],
  ['relu', 'relu'],
]);

/** What to do with a model that Ebbline does not compute. */
export const ELSEWHERE =
  'Serve the model with vLLM, llama.cpp or Ollama, and give the stage its "endpoint" and "model". Or name an ONNX export of it.';

export function unsupported(what: string, name: unknown, supported: Iterable<string>): InputError {
  return new InputError(
    `the ${what} ${JSON.stringify(name)} is not supported. ${ELSEWHERE} ` +
      `Ebbline itself computes ${list([...supported])}.`,
  );
}

export function refuseIfSet(config: Record<string, unknown>, ...settings: string[]): void {
  const setting = settings.find((name) => config[name]);
  if (!setting) return;
  throw new InputError(`"${setting}" is not supported for ${String(config.model_type)}. ${ELSEWHERE}`);
}

export function headWidthOf(width: number, heads: number, setting: string): number {
  if (width % heads === 0) return width / heads;
  throw new InputError(`a width of ${width} cannot be split into ${heads} heads. Check "${setting}".`);
}

export function activationNamed(name: string): Activation {
  const activation = ACTIVATIONS.get(name);
  if (!activation) throw unsupported('activation', name, ACTIVATIONS.keys());
  return activation;
}

export function parseConfig<T>(schema: v.GenericSchema<unknown, T>, config: unknown): T {
  const parsed = v.safeParse(schema, config);
  if (parsed.success) return parsed.output;
  const [issue] = parsed.issues;
  const fault = issue.input === undefined ? 'is missing' : `cannot be ${JSON.stringify(issue.input)}`;
  throw new InputError(`"${v.getDotPath(issue)}" ${fault}. Use the config that the trainer saved.`);
}
