/** Writes ONNX: the few protobuf fields that an inference graph needs, numbered as in onnx.proto. */

const ELEMENT_TYPES = { float32: 1, uint8: 2, int32: 6, int64: 7 } as const;

type ElementType = keyof typeof ELEMENT_TYPES;
type Attribute = number | number[] | { float: number };
export type Attributes = Record<string, Attribute>;
/** A string names a length that changes from pass to pass. */
type Dimensions = readonly (number | string)[];

type Field = number[];

function varint(value: number): Field {
  if (value >= 0 && value < 128) return [value];
  const bytes: Field = [];
  let rest = BigInt.asUintN(64, BigInt(value));
  for (; rest > 127n; rest >>= 7n) bytes.push(Number(rest & 127n) | 128);
  return [...bytes, Number(rest)];
}

export const bytesOf = (view: ArrayBufferView): Uint8Array =>
  new Uint8Array(view.buffer, view.byteOffset, view.byteLength);

const integer = (field: number, value: number): Field => [...varint(field * 8), ...varint(value)];
const float = (field: number, value: number): Field => [...varint(field * 8 + 5), ...bytesOf(Float32Array.of(value))];
/** Every name in a graph is our own, and is ASCII. */
const text = (field: number, value: string): Field =>
  message(field, [Array.from(value, (letter) => letter.charCodeAt(0))]);

function message(field: number, parts: readonly Field[]): Field {
  const body = ([] as Field).concat(...parts);
  return varint(field * 8 + 2).concat(varint(body.length), body);
}

function attribute([name, value]: [string, Attribute]): Field {
  const typed = (type: number, ...parts: Field[]): Field => message(5, [text(1, name), ...parts, integer(20, type)]);
  if (typeof value === 'number') return typed(2, integer(3, value));
  return Array.isArray(value) ? typed(7, ...value.map((entry) => integer(8, entry))) : typed(1, float(2, value.float));
}

function valueInfo(field: number, name: string, type: ElementType, dimensions?: Dimensions): Field {
  const lengths = dimensions?.map((length) =>
    message(1, [typeof length === 'string' ? text(2, length) : integer(1, length)]),
  );
  const tensorType = message(1, [integer(1, ELEMENT_TYPES[type]), lengths ? message(2, lengths) : []]);
  return message(field, [text(1, name), message(2, [tensorType])]);
}

/** Makes more of an encoded graph's values its outputs. Protobuf merges a message that occurs twice. */
export function withOutputs(model: Uint8Array, names: readonly string[]): Uint8Array {
  const outputs = names.map((name) => message(12, [text(1, name)]));
  return Uint8Array.from([...model, ...message(7, outputs)]);
}

/** onnxruntime's own operators are written with this prefix. */
const CONTRIB = 'com.microsoft';
const OPSET = 21;
/** WebGPU promises a shader only eight buffers, and the output takes one. */
export const MOST_JOINED = 7;

export class OnnxGraph {
  /** Each weight has its own buffer, so that no buffer has to hold the whole model. */
  readonly externalData: { path: string; data: Uint8Array }[] = [];
  /** They are encoded late, because a graph whose session is kept needs no bytes. */
  private readonly fields: (() => Field)[] = [];
  private readonly shared = new Map<string, unknown>();
  private names = 0;

  newName(): string {
    return `v${this.names++}`;
  }

  /** Writes nodes that many layers use only the first time. */
  once<Names>(key: string, write: () => Names): Names {
    if (!this.shared.has(key)) this.shared.set(key, write());
    return this.shared.get(key) as Names;
  }

  /** Declares an input when it is first named. */
  input(name: string, type: ElementType, dimensions: Dimensions): string {
    this.once(`input ${name}`, () => this.fields.push(() => valueInfo(11, name, type, dimensions)));
    return name;
  }

  /** Runs `operator`, and makes its result an output of the graph. */
  output(name: string, operator: string, inputs: readonly string[], attributes: Attributes = {}): string {
    return this.expose(this.node(operator, inputs, attributes, name));
  }

  /** Makes a node's result an output of the graph. */
  expose(name: string): string {
    this.fields.push(() => valueInfo(12, name, 'float32'));
    return name;
  }

  /** States a result's shape. onnxruntime plans its memory far sooner, and reuses more, where it knows that shapes are equal. */
  declare(name: string, dimensions: Dimensions): void {
    this.fields.push(() => valueInfo(13, name, 'float32', dimensions));
  }

  /** Declares an input that is a list of integers. */
  indices(name: string, length = name): string {
    return this.input(name, 'int32', [length]);
  }

  /** Joins any number of tensors along their first axis. */
  concat(names: readonly string[]): string {
    if (names.length === 1) return names[0]!;
    if (names.length <= MOST_JOINED) return this.node('Concat', names, { axis: 0 });
    return this.concat([this.concat(names.slice(0, MOST_JOINED)), ...names.slice(MOST_JOINED)]);
  }

  node(operator: string, inputs: readonly string[], attributes: Attributes = {}, name = this.newName()): string {
    this.write(operator, inputs, attributes, [name]);
    return name;
  }

  /** Cuts `input` along its last axis: into equal parts, or into parts of the `lengths` given. */
  split(input: string, parts: number, lengths?: string): string[] {
    const names = Array.from({ length: parts }, () => this.newName());
    if (lengths) this.write('Split', [input, lengths], { axis: -1 }, names);
    else this.write('Split', [input], { axis: -1, num_outputs: parts }, names);
    return names;
  }

  /** A length of 0 keeps the input's, and -1 takes what is left. */
  reshape(input: string, ...shape: number[]): string {
    return this.node('Reshape', [input, this.integers(...shape)]);
  }

  times(input: string, factor: number): string {
    return this.node('Mul', [input, this.scalar(factor)]);
  }

  scalar(value: number): string {
    return this.once(`scalar ${value}`, () => this.constant('float32', [], Float32Array.of(value)));
  }

  /** Applies a soft cap, if there is one. */
  capped(input: string, cap: number | undefined): string {
    return cap ? this.times(this.node('Tanh', [this.times(input, 1 / cap)]), cap) : input;
  }

  constant(type: ElementType, shape: readonly number[], values: ArrayBufferView, name = this.newName()): string {
    const data = bytesOf(values);
    const head = (): Field[] => [
      ...shape.map((length) => integer(1, length)),
      integer(2, ELEMENT_TYPES[type]),
      text(8, name),
    ];
    // Shape inference reads only constants that are inline.
    if (data.length < 256) {
      this.fields.push(() => message(5, [...head(), message(9, [[...data]])]));
    } else {
      const location = Object.entries({ location: name, offset: 0, length: data.length });
      const entries = location.map(([key, value]) => message(13, [text(1, key), text(2, String(value))]));
      this.fields.push(() => message(5, [...head(), ...entries, integer(14, 1)]));
      this.externalData.push({ path: name, data });
    }
    return name;
  }

  integers(...values: number[]): string {
    return this.once(`integers ${values}`, () =>
      this.constant('int64', [values.length], BigInt64Array.from(values, BigInt)),
    );
  }

  encode(): Uint8Array {
    const graph = message(7, [text(2, 'ebbline'), ...this.fields.map((field) => field())]);
    const opsets = [message(8, [integer(2, OPSET)]), message(8, [text(1, CONTRIB), integer(2, 1)])];
    return Uint8Array.from(integer(1, 10).concat(graph, ...opsets));
  }

  /** Writes a node that has several results. An empty name leaves an input or a result out. */
  write(operator: string, inputs: readonly string[], attributes: Attributes, outputs: readonly string[]): void {
    const type = operator.replace(`${CONTRIB}.`, '');
    this.fields.push(() =>
      message(1, [
        ...inputs.map((input) => text(1, input)),
        ...outputs.map((output) => text(2, output)),
        text(3, `${type}_${outputs[0]}`),
        text(4, type),
        ...Object.entries(attributes).map(attribute),
        type === operator ? [] : text(7, CONTRIB),
      ]),
    );
  }
}
