/** What an architecture is written in. It names its weights and never sees them: `Net` only records the operations. */
import type { Grid, ImageProcessor } from '../processors/processor';
import type { Activation, Attention, Operation, Rope, Weight } from './operations';
import type { PartInput } from './vision/vision';

/** The result of an operation. */
export type Tensor = Operation;

export type AttentionSettings = Partial<Attention> & { heads: number };

const weightOf = (module: string, ...shape: number[]): Weight => ({ name: `${module}.weight`, shape });
const biasOf = (module: string, width: number): Weight => ({ name: `${module}.bias`, shape: [width] });

/** `module` is the checkpoint's name for a layer, whose tensors are `module.weight` and `module.bias`. */
export class Net {
  readonly operations: Operation[] = [];

  embedTokens(module: string, vocabulary: number, width: number): Tensor {
    const weight: Weight = { ...weightOf(module, vocabulary, width), role: 'vocabulary' };
    return this.push({ kind: 'embedTokens', inputs: [], width, weight });
  }

  /** A learned vector for each token's position, or for each patch of a tile. */
  embedPositions(module: string, positions: number, width: number): Tensor {
    return this.push({ kind: 'embedPositions', inputs: [], width, weight: weightOf(module, positions, width) });
  }

  linear(x: Tensor, module: string, width: number, hasBias = false): Tensor {
    const weight: Weight = { ...weightOf(module, width, x.width), role: 'layer' };
    return this.push({ kind: 'linear', inputs: [x], width, weight, bias: hasBias ? biasOf(module, width) : undefined });
  }

  /** transformers' Conv1D: a linear layer with a bias, whose weight is stored transposed. */
  conv1d(x: Tensor, module: string, width: number): Tensor {
    const weight: Weight = { ...weightOf(module, x.width, width), role: 'layer', isTransposed: true };
    return this.push({ kind: 'linear', inputs: [x], width, weight, bias: biasOf(module, width) });
  }

  /** Normalises each run of `span` channels by itself. `offset` is added to the stored weights. */
  rmsNorm(x: Tensor, module: string, norm: { epsilon: number; offset?: number }, span = x.width): Tensor {
    const weight = { ...weightOf(module, span), offset: norm.offset };
    return this.push({ kind: 'norm', inputs: [x], width: x.width, weight, span, epsilon: norm.epsilon });
  }

  /** An RMS norm without weights. */
  normalise(x: Tensor, epsilon: number, span: number): Tensor {
    return this.push({ kind: 'norm', inputs: [x], width: x.width, span, epsilon });
  }

  /** A norm with a bias also subtracts the mean. */
  layerNorm(x: Tensor, module: string, epsilon: number, span = x.width): Tensor {
    const [weight, bias] = [weightOf(module, span), biasOf(module, span)];
    return this.push({ kind: 'norm', inputs: [x], width: x.width, weight, bias, span, epsilon });
  }

  /** Splits a fused query, key and value, which alternate `groups` times along the channels. */
  splitQkv(x: Tensor, groups: number): [Tensor, Tensor, Tensor] {
    const length = x.width / groups / 3;
    const third = (part: number): Tensor => this.slice(x, part * length, length, groups);
    return [third(0), third(1), third(2)];
  }

  /** Takes `length` channels from `start` on, such as one part of a fused product, in each of `groups` equal runs. */
  slice(x: Tensor, start: number, length: number, groups = 1): Tensor {
    return this.push({ kind: 'slice', inputs: [x], width: length * groups, start, groups });
  }

  rope(x: Tensor, rope: Rope): Tensor {
    return this.push({ kind: 'rope', inputs: [x], width: x.width, rope });
  }

  /** Layers that are given the very same key and value share one place in the KV cache. */
  attend(query: Tensor, key: Tensor, value: Tensor, settings: AttentionSettings): Tensor {
    const { heads, keyValueHeads = heads, cap, window = Infinity, isBidirectional, isGrouped } = settings;
    const headWidth = query.width / heads;
    const scale = settings.scale ?? headWidth ** -0.5;
    const attention = { heads, keyValueHeads, headWidth, scale, cap, window, isBidirectional, isGrouped };
    return this.push({ kind: 'attend', inputs: [query, key, value], width: query.width, attention });
  }

  /** A causal convolution of each channel by itself, over a token and those before it. The width is a multiple of four. */
  convolve(x: Tensor, module: string, taps: number, hasBias = false): Tensor {
    const weight: Weight = { ...weightOf(module, x.width, 1, taps), isTransposed: true };
    const bias = hasBias ? biasOf(module, x.width) : undefined;
    return this.push({ kind: 'convolve', inputs: [x], width: x.width, weight, bias, taps });
  }

  /**
   * A recurrent layer. Each head has a matrix that maps keys to values, and gives what the query reads from it. At each
   * token the matrix decays by exp(-exp(A_log) * time), where the time is softplus(step + dt_bias), and is then updated.
   * In Mamba-2, the key times the value times the time is added. With a `strength` it follows the gated delta rule: what
   * the key reads from it moves towards the value, by sigmoid(strength).
   */
  recur(
    { query, key, value, step, strength }: Record<'query' | 'key' | 'value' | 'step', Tensor> & { strength?: Tensor },
    at: Scope,
    { heads, keyHeads }: { heads: number; keyHeads: number },
  ): Tensor {
    const perHead = (name: string): Weight => ({ name: at(name), shape: [heads] });
    const [keyWidth, valueWidth] = [key.width / keyHeads, value.width / heads];
    return this.push({
      kind: 'recur',
      inputs: [query, key, value, step, ...(strength ? [strength] : [])],
      width: value.width,
      weight: perHead('A_log'),
      bias: perHead('dt_bias'),
      recurrence: { heads, keyHeads, keyWidth, valueWidth, isDelta: strength !== undefined },
    });
  }

  activate(x: Tensor, activation: Activation): Tensor {
    return this.push({ kind: 'activate', inputs: [x], width: x.width, activation });
  }

  add(a: Tensor, b: Tensor): Tensor {
    return this.push({ kind: 'add', inputs: [a, b], width: a.width });
  }

  multiply(a: Tensor, b: Tensor): Tensor {
    return this.push({ kind: 'multiply', inputs: [a, b], width: a.width });
  }

  /** Multiplies `x` by the sigmoid of `gate`. */
  gate(x: Tensor, gate: Tensor): Tensor {
    return this.push({ kind: 'gate', inputs: [x, gate], width: x.width });
  }

  /** Cuts the channels into equal `runs`, and multiplies each by its value in the tensor with this name. */
  scaleByWeight(x: Tensor, name: string, runs = 1): Tensor {
    return this.push({ kind: 'scaleByWeight', inputs: [x], width: x.width, weight: { name, shape: [runs] } });
  }

  scale(x: Tensor, factor: number): Tensor {
    return this.push({ kind: 'scale', inputs: [x], width: x.width, factor });
  }

  /** Ends a decoder with its head. `cap` is a soft cap on the logits. */
  logits(x: Tensor, module: string, vocabulary: number, cap?: number): void {
    const weight: Weight = { ...weightOf(module, vocabulary, x.width), role: 'vocabulary' };
    this.push({ kind: 'logits', inputs: [x], width: vocabulary, weight, cap });
  }

  /** Starts a vision part, which gets one vector for each patch of a tile. */
  input(width: number): Tensor {
    return this.push({ kind: 'input', inputs: [], width });
  }

  /** A vector for each token that the engine supplies under this name. It may make them from `weight`. */
  given(name: string, width: number, weight?: Weight): Tensor {
    return this.push({ kind: 'given', inputs: [], width, name, weight });
  }

  /** A convolution over RGB. Its patches do not overlap, so it is a linear layer, and too small to quantize. */
  embedPatches(module: string, kernel: number[], width: number, hasBias: boolean): Tensor {
    const [weight, bias] = [weightOf(module, width, 3, ...kernel), hasBias ? biasOf(module, width) : undefined];
    const patches = this.input(kernel.reduce((size, side) => size * side, 3));
    return this.push({ kind: 'linear', inputs: [patches], width, weight, bias });
  }

  /** Each square of `factor` by `factor` patches becomes one token. A row of the tile has `side` patches. */
  pixelShuffle(x: Tensor, side: number, factor: number): Tensor {
    return this.push({ kind: 'pixelShuffle', inputs: [x], width: x.width * factor ** 2, side, factor });
  }

  /** Ends a vision part. Its results are equally wide, and all rows of one come before those of the next. */
  output(...results: Tensor[]): void {
    this.push({ kind: 'output', inputs: results, width: results[0]!.width });
  }

  private push(operation: Operation): Tensor {
    this.operations.push(operation);
    return operation;
  }
}

export function record(describe: (net: Net) => void): Operation[] {
  const net = new Net();
  describe(net);
  return net.operations;
}

/** `headModule` is the embedding's module where the checkpoint ties the two. */
export function recordDecoder(model: Model, headModule = model.head.module): Operation[] {
  return record((net) => model.describe(net, headModule));
}

/** Names a module inside another. */
export type Scope = (name: string) => string;

export function scope(module: string): Scope {
  return (name) => `${module}.${name}`;
}

/** A tower or its connector. Each is a net of its own, so that it is loaded only when it is needed. */
export interface VisionPart {
  /** Matches the names of all its tensors. */
  tensors: RegExp;
  /** Everything besides its tensors that decides its output. It is part of the key of a stored output. */
  settings: object;
  /** The size of each of its results for one tile. A connector's rows are the tile's tokens. */
  rowsOf(grid: Grid): number;
  width: number;
  groupsOf?(grid: Grid): number[];
  /** Needed if it takes more than the tile's patches, or the tower's output, as they are. */
  inputOf?(values: Float32Array, grid: Grid, read: (tensor: string) => Promise<Float32Array>): Promise<PartInput>;
  describe(net: Net): void;
}

/** What every vision-language family provides: a processor, a tower, and a connector from the tower to the decoder. */
export interface Vision {
  /** The token that an image's vectors replace. */
  imageToken: number;
  processor: ImageProcessor;
  /** Its first result is what it makes of the image. Further ones are states from inside it. */
  tower: VisionPart;
  /** Its first result replaces the image's tokens. The decoder is given any further ones, named by `furtherResult`. */
  connector: VisionPart;
  /**
   * For a decoder whose RoPE has axes for time, rows and columns: the axis of each pair of channels.
   * The grid must then count tokens.
   */
  pairAxes?: number[];
}

/** A model whose config was checked. */
export interface Model {
  contextLength: number;
  vocabulary: number;
  /** The modules of the head and of the embedding, and whether the config ties their weights. */
  head: { module: string; embedding: string; isTied: boolean };
  /** The prefix of the decoder's tensors, which a checkpoint saved without its head lacks. */
  prefix: string;
  /** Maps another library's name for a tensor to the one used here. */
  rename?(tensor: string): string;
  /** Matches tensors that a checkpoint may hold but that follow from its config. They are ignored. */
  buffers: RegExp;
  /** Matches the tensors of parts that are not run. They are ignored, as are an adapter's changes to them. */
  unused?: RegExp;
  /** The checkpoint can take images. Ebbline runs its tower only if there is also `vision`. */
  hasTower?: boolean;
  vision?: Vision;
  /** Describes the decoder. `afterLayer` may change each layer's result, as some towers' inner states do. */
  describe(net: Net, headModule: string, afterLayer?: (x: Tensor, layer: number) => Tensor): void;
}

/** Checks a config.json, and refuses what it cannot compute exactly. */
export type Architecture = (config: Record<string, unknown>) => Model;
