/**
 * A model as plain data: a list of operations, each after the ones whose results it takes. Checking a checkpoint's
 * shapes, counting its cost, and building the ONNX graph or the WASM program are each one walk over this list.
 */

/** One of a checkpoint's tensors. */
export interface Weight {
  name: string;
  /** As the checkpoint stores it. */
  shape: number[];
  /** Decides how many bits it is quantized to. A weight without a role stays float32. */
  role?: 'layer' | 'vocabulary';
  /** The checkpoint stores the matrix as inputs by outputs. */
  isTransposed?: boolean;
  /** This is added to every stored value. */
  offset?: number;
}

/** Several heads may share their queries and keys. Both widths are multiples of four. */
export interface Recurrence {
  heads: number;
  keyHeads: number;
  keyWidth: number;
  valueWidth: number;
  /** It follows the delta rule, and has a fifth input. */
  isDelta: boolean;
}

export type Activation = 'silu' | 'gelu' | 'gelu_tanh' | 'relu';

export interface Rope {
  headWidth: number;
  /** In radians per position, one for each pair of channels. Any further channels are not rotated. */
  frequencies: Float32Array;
  /** Multiplies the rotated channels. */
  amplitude: number;
}

export interface Attention {
  heads: number;
  keyValueHeads: number;
  headWidth: number;
  /** Multiplies the scores. */
  scale: number;
  /** A soft cap on the scores: cap * tanh(score / cap). */
  cap?: number;
  /** A token sees only this many tokens, itself included. It is infinite unless the layer has a sliding window. */
  window: number;
  /** Each token sees all the others, as in a vision encoder. Otherwise attention is causal. */
  isBidirectional?: boolean;
  /** Bidirectional attention stays within groups of tokens, such as the windows of an image. */
  isGrouped?: boolean;
}

/** An operation stands for its result, which has `width` values for each token. The methods of `Net` explain the kinds. */
export type Operation = { width: number; inputs: Operation[]; weight?: Weight; bias?: Weight } & (
  | { kind: 'embedTokens' | 'embedPositions'; weight: Weight }
  | { kind: 'linear'; weight: Weight }
  | { kind: 'norm'; span: number; epsilon: number }
  | { kind: 'slice'; start: number; groups: number }
  | { kind: 'rope'; rope: Rope }
  | { kind: 'attend'; attention: Attention }
  | { kind: 'convolve'; weight: Weight; taps: number }
  | { kind: 'recur'; weight: Weight; bias: Weight; recurrence: Recurrence }
  | { kind: 'activate'; activation: Activation }
  | { kind: 'add' | 'multiply' | 'gate' }
  | { kind: 'scale'; factor: number }
  | { kind: 'scaleByWeight'; weight: Weight }
  | { kind: 'logits'; weight: Weight; cap?: number }
  | { kind: 'input' | 'output' }
  | { kind: 'given'; name: string }
  | { kind: 'pixelShuffle'; side: number; factor: number }
);

export type OperationOf<Kind extends Operation['kind']> = Operation & { kind: Kind };

export function ofKind<Kind extends Operation['kind']>(operations: Operation[], kind: Kind): OperationOf<Kind>[] {
  return operations.filter((operation): operation is OperationOf<Kind> => operation.kind === kind);
}

/** Lists the weights in the order of their first use. A head that is tied to the embedding is listed once. */
export function weightsIn(operations: Operation[]): Weight[] {
  const used = operations.flatMap(({ weight, bias }) => [weight ?? [], bias ?? []].flat());
  return [...new Map(used.map((weight) => [weight.name, weight])).values()];
}
