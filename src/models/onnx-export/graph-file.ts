/**
 * Reads a few protobuf fields of an ONNX file. A protobuf library would need the whole file and would copy its
 * weights, whereas this works on a part of a file that is not downloaded yet, and edits a loaded one in place.
 */
import type { SourceFile } from '../../data/files';
import { InputError } from '../../common/errors';

/** The numbers of the fields in onnx.proto. */
const MODEL = { graph: 7, operatorSets: 8 };
const GRAPH = { node: 1, constant: 5 };
const TENSOR = { type: 2, name: 8, bytes: 9 };
const FLOAT32 = 1;
const NODE = { operator: 4, attribute: 5 };
const ATTRIBUTE = { name: 1, integer: 3, graph: 6 };
const WIRE = { integer: 0, sized: 2 };
/** A field starts with two integers of at most ten bytes each. */
const LONGEST_HEAD = 20;
/** One read of this size covers all the small fields before the graph, or after it. */
const READ_BYTES = 4096;
/** A graph's nodes come before its weights, and this many bytes hold its first layers. */
const OPENING_BYTES = 2 ** 18;

const QUANTIZED_OPERATORS: [RegExp, string][] = [
  [/^MatMulBnb4/, 'bitsandbytes 4-bit'],
  [/^MatMulNBits/, 'block-quantized'],
  [/^(MatMulInteger|DynamicQuantize)/, 'int8'],
  [/^Dequantize/, 'quantized'],
];

const decoder = new TextDecoder();

/** Finds where the content of the field at `offset` lies. Only integers and sized fields are understood. */
function fieldAt(bytes: Uint8Array, offset: number): { number: number; start: number; end: number } | undefined {
  let position = offset;
  function integer(): number {
    let value = 0;
    for (let scale = 1; position < bytes.length; scale *= 128) {
      const byte = bytes[position++]!;
      value += (byte & 127) * scale;
      if (byte < 128) return value;
    }
    return NaN;
  }
  const [key, afterKey, value] = [integer(), position, integer()];
  const [number, wire] = [Math.floor(key / 8), key % 8];
  if (!(number > 0 && value >= 0)) return undefined;
  if (wire === WIRE.sized) return { number, start: position, end: position + value };
  return wire === WIRE.integer ? { number, start: afterKey, end: position } : undefined;
}

/** The contents of all fields with this number in the messages, as views of the same bytes. */
function fieldsOf(messages: readonly Uint8Array[], number: number): Uint8Array[] {
  const contents: Uint8Array[] = [];
  for (const bytes of messages) {
    for (let field = fieldAt(bytes, 0); field; field = fieldAt(bytes, field.end)) {
      if (field.number === number) contents.push(bytes.subarray(field.start, field.end));
    }
  }
  return contents;
}

const nodesOf = (model: Uint8Array): Uint8Array[] => fieldsOf(fieldsOf([model], MODEL.graph), GRAPH.node);

/** The names and bytes of the float32 constants that lie within the graph itself. */
export function floatsIn(model: Uint8Array): [name: string, bytes: Uint8Array][] {
  return fieldsOf(fieldsOf([model], MODEL.graph), GRAPH.constant).flatMap((tensor) => {
    const [type, name, bytes] = [TENSOR.type, TENSOR.name, TENSOR.bytes].map((field) => fieldsOf([tensor], field)[0]);
    return type?.[0] === FLOAT32 && bytes ? [[decoder.decode(name), bytes]] : [];
  });
}

/** Includes the operators of subgraphs, since a merged decoder has all its layers in the branches of an If. */
function operatorsOf(nodes: readonly Uint8Array[]): string[] {
  const inner = fieldsOf(fieldsOf(fieldsOf(nodes, NODE.attribute), ATTRIBUTE.graph), GRAPH.node);
  const own = fieldsOf(nodes, NODE.operator).map((name) => decoder.decode(name));
  return inner.length > 0 ? own.concat(operatorsOf(inner)) : own;
}

/** In an intact file, the outermost fields end exactly where the file does. */
export async function checkGraphFile(file: SourceFile): Promise<void> {
  const found = new Set<number>();
  let [position, origin, bytes] = [0, 0, new Uint8Array()];
  while (position < file.size) {
    if (origin + bytes.length < Math.min(file.size, position + LONGEST_HEAD)) {
      [origin, bytes] = [position, await file.read(position, Math.min(file.size, position + READ_BYTES))];
    }
    const field = fieldAt(bytes, position - origin);
    if (!field) break;
    found.add(field.number);
    position = origin + field.end;
  }
  if (position === file.size && found.has(MODEL.graph) && found.has(MODEL.operatorSets)) return;
  throw new InputError(
    found.has(MODEL.graph)
      ? `${file.label}: the file is cut off or damaged. Copy or download it again.`
      : `${file.label}: this is not an ONNX model. If it came from "git clone", run "git lfs pull".`,
  );
}

/** The quantization that the graph's first operators show. It is undefined for float32. */
export async function quantizationIn(file: SourceFile): Promise<string | undefined> {
  const operators = operatorsOf(nodesOf(await file.read(0, Math.min(file.size, OPENING_BYTES))));
  return QUANTIZED_OPERATORS.find(([pattern]) => operators.some((operator) => pattern.test(operator)))?.[1];
}

/** Dynamic quantization uses one scale for all activations of a pass, so each token's result depends on the others. */
export function isDynamicallyQuantized(model: Uint8Array): boolean {
  return operatorsOf(nodesOf(model)).some((operator) => /^(DynamicQuantize|QAttention)/.test(operator));
}

/** `accuracy_level` lets some devices quantize activations. This sets it to 0 in place, so that all use float32. */
export function keepActivationsExact(model: Uint8Array): void {
  for (const attribute of fieldsOf(nodesOf(model), NODE.attribute)) {
    const [name] = fieldsOf([attribute], ATTRIBUTE.name);
    if (decoder.decode(name) !== 'accuracy_level') continue;
    for (const level of fieldsOf([attribute], ATTRIBUTE.integer)) level[0] = 0;
  }
}
