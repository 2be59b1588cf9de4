/** The ways in which an engine fails. They are told apart by name or message, because an error from a worker has lost its class. */
import { messageOf } from '../common/errors';

const named = (name: string, message: string): Error => Object.assign(new Error(message), { name });
const isNamed = (error: unknown, name: string): boolean => error instanceof Error && error.name === name;

/** A worker, a thread or a GPU is gone, and a new one may well work. */
export const crash = (message: string): Error => named('Crash', message);
export const isCrash = (error: unknown): boolean => isNamed(error, 'Crash');

export const notANumber = (what: 'a likelihood' | 'a gradient' | 'a vector for an image'): Error =>
  named('NotANumber', `the model gave ${what} that is not a number`);
export const isNotANumber = (error: unknown): boolean => isNamed(error, 'NotANumber');

/** A fault that concerns one item only, such as a broken image. The other items go on. */
export class ItemFault extends Error {}

/** The weights themselves hold NaN or infinity, so no device can run them. */
export const isDiverged = (error: unknown): boolean => messageOf(error).includes('holds NaN or infinity');

/** The messages of Ebbline, the browsers, Node and onnxruntime. A RangeError with another message may be a bug. */
const OUT_OF_MEMORY =
  /out of memory|bad[_ ]alloc|(failed to|could not) allocate|allocation failed|(unable|failed) to grow|maximum memory size/i;

export const isOutOfMemory = (error: unknown): boolean => OUT_OF_MEMORY.test(messageOf(error));
