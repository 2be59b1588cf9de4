/** Reads ONNX: just enough of its protobuf to find damage before a download, and to see how it rounds. */
import type { SourceFile } from '../../data/files';
import { InputError } from '../../common/errors';

/** As onnx.proto numbers them. */
const MODEL = { graph: 7, operatorSets: 8 };
const GRAPH = { node: 1 };
const NODE = { attribute: 5 };
const ATTRIBUTE = { name: 1, integer: 3 };
const WIRE = { integer: 0, sized: 2 };
/** Two integers of ten bytes at most. */
const LONGEST_HEAD = 20;
/** One read then takes in all the small fields before the graph, or after it. */
const READ_BYTES = 4096;
/** A graph's nodes come before its weights, and this much holds its first layers. */
const OPENING_BYTES = 2 ** 18;

const decoder = new TextDecoder();

interface Field {
  number: number;
  /** Where its content lies. */
  start: number;
  end: number;
}

/** Undefined for bytes that start neither an integer nor a sized field, the only kinds that matter here. */
function fieldAt(bytes: Uint8Array, offset: number): Field | undefined {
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
  if (!(number > 0 && value >= 0) || (wire !== WIRE.integer && wire !== WIRE.sized)) return undefined;
  return wire === WIRE.sized
    ? { number, start: position, end: position + value }
    : { number, start: afterKey, end: position };
}

function* fieldsOf(bytes: Uint8Array, number: number): Generator<Uint8Array> {
  for (let field = fieldAt(bytes, 0); field; field = fieldAt(bytes, field.end)) {
    if (field.number === number) yield bytes.subarray(field.start, field.end);
  }
}

/** The outermost fields must fill the file exactly. */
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

const ROUNDING_OPERATORS: [RegExp, string][] = [
  [/MatMulBnb4/, 'bitsandbytes 4-bit'],
  [/MatMulNBits/, 'block-quantized'],
  [/MatMulInteger|DynamicQuantize/, 'int8'],
  [/Dequantize/, 'quantized'],
];

/** What the graph's first operators say of its rounding; nothing for float32. */
export async function roundingIn(file: SourceFile): Promise<string | undefined> {
  const opening = decoder.decode(await file.read(0, Math.min(file.size, OPENING_BYTES)));
  return ROUNDING_OPERATORS.find(([operator]) => operator.test(opening))?.[1];
}

function nodesOf(model: Uint8Array): Uint8Array[] {
  return [...fieldsOf(model, MODEL.graph)].flatMap((graph) => [...fieldsOf(graph, GRAPH.node)]);
}

/** Such a graph rounds its activations on one scale for a whole pass, so each token's result depends on the others. */
export function roundsActivations(model: Uint8Array): boolean {
  // A node holds its subgraphs, so a search of its bytes covers those too.
  return nodesOf(model).some((node) => /DynamicQuantize|QAttention/.test(decoder.decode(node)));
}

/**
 * A node's `accuracy_level` lets a device round its activations, which one device does and another does not. This
 * sets it to 0 in place, so that all compute in float32.
 */
export function keepActivationsExact(model: Uint8Array): void {
  for (const attribute of nodesOf(model).flatMap((node) => [...fieldsOf(node, NODE.attribute)])) {
    const [name] = fieldsOf(attribute, ATTRIBUTE.name);
    if (decoder.decode(name) !== 'accuracy_level') continue;
    for (const level of fieldsOf(attribute, ATTRIBUTE.integer)) level[0] = 0;
  }
}
