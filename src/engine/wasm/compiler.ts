/** The walk that turns each operation into steps that call the kernels. */
import type { Operation, OperationOf, Rope, Weight } from '../../models/architectures/operations';
import { FIRST_VECTOR, type Pass } from '../backend';
import { ownersIn } from '../cache-layout';
import { VOCABULARY_SLICE } from '../weights/matrices';
import { attend, storeKeys } from './attention';
import { predict } from './head';
import { Elementwise, Kernel } from './kernels/protocol';
import type { Machine } from './machine';
import { pack, packedRowBytes, readRows, tilesIn, writeRows, type Matrix } from './matrix';
import { Program, Value, type Frame } from './program';
import { convolve, recur } from './recurrence';
import type { LoadedWeights } from './weights';

const ELEMENTWISE = {
  add: Elementwise.Add,
  multiply: Elementwise.Multiply,
  gate: Elementwise.Gate,
  scale: Elementwise.Scale,
  silu: Elementwise.Silu,
  gelu: Elementwise.Gelu,
  gelu_tanh: Elementwise.GeluTanh,
  relu: Elementwise.Relu,
};

function wantedRows({ tokens, predictions, choosing, wantsStates }: Pass): number[] {
  if (wantsStates) return [...tokens.keys()];
  return [...new Set([...predictions.map(({ row }) => row), ...choosing])].sort((a, b) => a - b);
}

export function compile(machine: Machine, operations: Operation[], { matricesOf, adapterOf }: LoadedWeights): Program {
  const { heap } = machine;
  const program = new Program(heap);
  const owners = ownersIn(operations);
  const angleTables = new Map<Rope, Value>();
  /** Query, key and value share one packed input, and so do the two halves of a gated MLP. */
  let lastPacked: { x: Value; packed: Value } | undefined;

  const matrixOf = (weight: Weight): Matrix => matricesOf(weight)[0]!;
  const addressOf = (vector: Weight | undefined): number => (vector ? matrixOf(vector).address : 0);

  function packedFor({ bits }: Matrix, x: Value): Value {
    const stride = packedRowBytes(x.width, bits);
    if (lastPacked?.x === x && lastPacked.packed.stride === stride) return lastPacked.packed;
    // A packed row has no padding. Its full width keeps it out of the buffers whose padding must stay zero.
    const packed = new Value(stride / 4, stride);
    lastPacked = { x, packed };
    return program.add(packed, [x], (out, rows) => pack(machine, x.address, rows, x.width, bits, out));
  }

  /** A cosine and a sine for each pair of channels, which all layers with this RoPE share. */
  function anglesFor(rope: Rope): Value {
    if (angleTables.has(rope)) return angleTables.get(rope)!;
    const angles = new Value(2 * rope.frequencies.length, 8 * rope.frequencies.length);
    angleTables.set(rope, angles);
    return program.add(angles, [], (out, rows, { pass }) => {
      const table = heap.floats(out, rows * angles.width);
      let at = 0;
      for (const [row, position] of pass.positions.entries()) {
        const own = pass.pairPositions?.[row];
        for (let pair = 0; pair < rope.frequencies.length; pair++) {
          const angle = Math.fround((own ? own[pair]! : position) * rope.frequencies[pair]!);
          table[at++] = rope.amplitude * Math.cos(angle);
          table[at++] = rope.amplitude * Math.sin(angle);
        }
      }
    });
  }

  function dropUnwantedRows(frame: Frame, live: () => Value[]): void {
    frame.active = wantedRows(frame.pass);
    if (frame.active.length === frame.pass.tokens.length) return;
    const memory = heap.bytes();
    for (const { address, stride } of live()) {
      frame.active.forEach((row, place) => {
        memory.copyWithin(address + place * stride, address + row * stride, address + (row + 1) * stride);
      });
    }
  }

  /** Once the last layer that caches anything has done so, no row affects another, so only the wanted rows go on. */
  function afterCaching(operation: Operation): void {
    if (operation !== owners.at(-1)) return;
    program.addEffect([], dropUnwantedRows);
    // Rows cannot be dropped from a packed input, so none may be used again.
    lastPacked = undefined;
  }

  function attendSteps(operation: OperationOf<'attend'>, query: Value, key: Value, value: Value): Value {
    const { attention } = operation;
    if (attention.isBidirectional || owners.includes(operation)) {
      program.addEffect([key, value], ({ cache }) => storeKeys(cache.placeOf(operation), attention, key, value));
    }
    if (!attention.isBidirectional) afterCaching(operation);
    return program.add(new Value(query.width), [query], (out, _, { cache, pass, active }) =>
      attend(machine, cache.placeOf(operation), attention, query, pass, active, out),
    );
  }

  function stepsFor(operation: Operation, inputs: Value[]): Value | void {
    const [x, y = x] = inputs as [Value, Value?];
    const result = new Value(operation.width);
    const { width, stride } = result;

    const elementwise = (kind: keyof typeof ELEMENTWISE, factor = 1): Value =>
      program.add(result, inputs, (out, rows) =>
        machine.run(Kernel.Combine, tilesIn(rows), ELEMENTWISE[kind], x.address, y.address, factor, stride, out),
      );

    switch (operation.kind) {
      case 'embedTokens': {
        const slices = matricesOf(operation.weight);
        return program.add(result, [], (out, _, { pass, vectors }) =>
          pass.tokens.forEach((token, row) => {
            if (token >= FIRST_VECTOR) heap.floats(out + row * stride, width).set(vectors[token - FIRST_VECTOR]!);
            else
              slices[Math.floor(token / VOCABULARY_SLICE)]!.copyRows(token % VOCABULARY_SLICE, 1, out + row * stride);
          }),
        );
      }
      case 'embedPositions': {
        const table = matrixOf(operation.weight);
        return program.add(result, [], (out, _, { pass }) =>
          pass.positions.forEach((position, row) => table.copyRows(position, 1, out + row * stride)),
        );
      }
      case 'linear': {
        const [matrix, bias] = [matrixOf(operation.weight), addressOf(operation.bias)];
        const [packed, adapter] = [packedFor(matrix, x), adapterOf(operation.weight)];
        return program.add(result, adapter ? [packed, x] : [packed], (out, rows) => {
          matrix.multiply(packed.address, rows, out, bias);
          adapter?.add(x.address, rows, out, width);
        });
      }
      case 'norm': {
        const settings = [operation.span, addressOf(operation.weight), addressOf(operation.bias), operation.epsilon];
        return program.add(result, inputs, (out, rows) =>
          machine.run(Kernel.Normalise, tilesIn(rows), x.address, stride, width, ...settings, out),
        );
      }
      case 'slice': {
        const { start, groups } = operation;
        const bytes = (4 * width) / groups;
        return program.add(result, inputs, (out, rows) => {
          const memory = heap.bytes();
          for (let row = 0; row < rows; row++) {
            for (let group = 0; group < groups; group++) {
              const from = x.address + row * x.stride + 4 * (group * (x.width / groups) + start);
              memory.copyWithin(out + row * stride + group * bytes, from, from + bytes);
            }
          }
        });
      }
      case 'rope': {
        const angles = anglesFor(operation.rope);
        const sizes = [stride, width, operation.rope.headWidth, operation.rope.frequencies.length];
        return program.add(result, [x, angles], (out, rows) =>
          machine.run(Kernel.Rotate, tilesIn(rows), x.address, ...sizes, angles.address, out),
        );
      }
      case 'attend':
        return attendSteps(operation, x, y, inputs[2]!);
      case 'convolve': {
        const [kernel, bias] = [matrixOf(operation.weight), addressOf(operation.bias)];
        program.add(result, inputs, (out, _, { cache, pass }) =>
          convolve(machine, cache.placeOf(operation), pass, x, kernel, bias, out),
        );
        afterCaching(operation);
        return result;
      }
      case 'recur': {
        const weights = [operation.weight, operation.bias].map(addressOf);
        program.add(result, inputs, (out, _, { cache, pass }) => {
          const addresses = [...inputs.map(({ address }) => address), ...weights];
          recur(machine, cache.placeOf(operation), pass, operation.recurrence, addresses, out);
        });
        afterCaching(operation);
        return result;
      }
      case 'activate':
        return elementwise(operation.activation);
      case 'add':
      case 'multiply':
      case 'gate':
        return elementwise(operation.kind);
      case 'scale':
        return elementwise('scale', operation.factor);
      case 'scaleByWeight': {
        const runs = operation.weight.shape[0]!;
        const settings = [stride, runs, width / runs, addressOf(operation.weight)];
        return program.add(result, inputs, (out, rows) =>
          machine.run(Kernel.ScaleRuns, tilesIn(rows), x.address, ...settings, out),
        );
      }
      case 'logits': {
        const slices = matricesOf(operation.weight);
        const packed = packedFor(slices[0]!, x);
        return program.addEffect([x, packed], ({ pass, active, output }) => {
          if (pass.wantsStates) output.states = readRows(machine, x.address, active.length, x.width);
          if (pass.predictions.length + pass.choosing.length === 0) return;
          Object.assign(output, predict(machine, slices, operation.cap ?? 0, packed.address, pass, active));
        });
      }
      case 'input':
        return program.add(result, [], (out, _, { vectors }) => writeRows(machine, vectors[0]!, width, out));
      case 'given':
        return program.add(result, [], (out, _, { pass, active }) => {
          const values = pass.given?.[operation.name];
          active.forEach((row, place) => {
            const target = heap.floats(out + place * stride, stride / 4).fill(0);
            if (values) target.set(values.subarray(row * width, (row + 1) * width));
          });
        });
      case 'pixelShuffle': {
        const { side, factor } = operation;
        program.addEffect([], ({ active }) => (active.length /= factor ** 2));
        return program.add(result, inputs, (out) => {
          const memory = heap.bytes();
          for (let patch = 0; patch < side ** 2; patch++) {
            const [down, across] = [Math.floor(patch / side), patch % side];
            const token = Math.floor(down / factor) * (side / factor) + Math.floor(across / factor);
            const within = (down % factor) * factor + (across % factor);
            const from = x.address + patch * x.stride;
            memory.copyWithin(out + token * stride + within * x.width * 4, from, from + x.width * 4);
          }
        });
      }
      case 'output':
        return program.addEffect(inputs, ({ active, output }) => {
          const size = active.length * width;
          output.states = new Float32Array(inputs.length * size);
          inputs.forEach(({ address }, at) =>
            output.states.set(readRows(machine, address, active.length, width), at * size),
          );
        });
      default:
        return operation satisfies never;
    }
  }

  const results = new Map<Operation, Value | void>();
  for (const operation of operations) {
    const inputs = operation.inputs.map((input) => results.get(input)!);
    results.set(operation, stepsFor(operation, inputs));
  }
  program.assignBuffers();
  return program;
}
