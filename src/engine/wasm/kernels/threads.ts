/**
 * The module's entry. A job is cut into parts, and each thread takes the next one that is left. The caller works too,
 * so a helper that is slow, asleep or not yet started holds nothing up.
 */
import { addAdapter } from './adapter';
import { attend, storeInCache } from './attention';
import { addWeighted, dotProducts } from './blending';
import { fusedRows } from './fused';
import { packFloats, packIntegers } from './inputs';
import { blendRows } from './pixels';
import { multiply } from './product';
import { ARGUMENTS, Kernel } from './protocol';
import { dequantize, quantize } from './quantization';
import { convolve, deltaRule, readTerms, storeTerms } from './recurrence';
import { combine, normalise, rotate, scaleRuns, summarise } from './rows';
import { multiplyTensors } from './tensor-product';
import { mapValues, reduceValues, zipValues } from './tensors';
import { widen } from './widening';

// Each counter has a cache line to itself.
const UNCLAIMED: u32 = 128;
/** How many parts were taken from the job's start, and from its end. They share the line of `UNCLAIMED`. */
const FROM_START: u32 = 132;
const FROM_END: u32 = 136;
const UNFINISHED: u32 = 256;
const KERNEL: u32 = 384;
const PARTS: u32 = 388;
const SCRATCH: u32 = 392;
const SCRATCH_BYTES: u32 = 396;
const HAS_FAILED: u32 = 400;

/** Waking a thread takes longer than the gap between two jobs of a pass, so a thread spins this often before it sleeps. */
const LOOKS = 200000;
/**
 * A thread that is ended from outside cannot report it, so a part counts as lost after this many waits of a second.
 * Waits are counted, and not time, so that a computer that goes to sleep uses up only one.
 */
const MOST_WAITS = 10;
const WAIT_NANOSECONDS = 1000000000;
const TIMED_OUT = 2;

/** Each thread has its own instance, and so its own number. The caller's is 0. */
let thread: u32 = 0;

function real(index: u32): f64 {
  return load<f64>(ARGUMENTS + index * 8);
}

function at(index: u32): u32 {
  return <u32>real(index);
}

// prettier-ignore
function work(part: u32): void {
  const scratch = load<u32>(SCRATCH) + thread * load<u32>(SCRATCH_BYTES);
  switch (load<i32>(KERNEL)) {
    case Kernel.PackFloats: return packFloats(part, at(0), at(1), at(2));
    case Kernel.PackIntegers: return packIntegers(part, at(0), at(1), at(2));
    case Kernel.Multiply: return multiply(part, scratch, at(0), at(1), at(2), at(3), at(4), at(5), at(6), at(7), at(8), at(9), at(10));
    case Kernel.AddAdapter: return addAdapter(part, scratch, at(0), at(1), at(2), at(3), at(4), at(5), at(6), at(7));
    case Kernel.Store: return storeInCache(part, at(0), at(1), at(2), at(3), at(4), at(5));
    case Kernel.Attend: return attend(part, scratch, at(0), at(1), at(2), at(3), at(4), at(5), at(6), at(7), <f32>real(8), <f32>real(9), at(10));
    case Kernel.Convolve: return convolve(part, at(0), at(1), at(2), at(3), at(4), at(5), at(6));
    case Kernel.DeltaRule: return deltaRule(part, scratch, at(0), at(1), at(2), at(3), at(4), at(5), at(6), at(7), at(8), at(9), at(10), at(11), at(12), at(13), at(14), at(15));
    case Kernel.StoreTerms: return storeTerms(part, at(0), at(1), at(2), at(3), at(4), at(5), at(6), at(7), at(8), at(9), at(10), at(11));
    case Kernel.ReadTerms: return readTerms(part, scratch, at(0), at(1), at(2), at(3), at(4), at(5), at(6), at(7), at(8));
    case Kernel.ScaleRuns: return scaleRuns(part, at(0), at(1), at(2), at(3), at(4), at(5));
    case Kernel.Normalise: return normalise(part, at(0), at(1), at(2), at(3), at(4), at(5), real(6), at(7));
    case Kernel.Rotate: return rotate(part, at(0), at(1), at(2), at(3), at(4), at(5), at(6));
    case Kernel.Combine: return combine(part, at(0), at(1), at(2), <f32>real(3), at(4), at(5));
    case Kernel.Summarise: return summarise(part, at(0), at(1), at(2), <f32>real(3), at(4));
    case Kernel.Widen: return widen(part, at(0), at(1), at(2), at(3), at(4), at(5), at(6));
    case Kernel.BlendRows: return blendRows(part, at(0), at(1), at(2), at(3), at(4));
    case Kernel.AddWeighted: return addWeighted(at(0), at(1), real(2), at(3), real(4));
    case Kernel.DotProducts: return dotProducts(part, at(0), at(1), at(2));
    case Kernel.Map: return mapValues(part, at(0), at(1), at(2), at(3));
    case Kernel.Zip: return zipValues(part, at(0), at(1), at(2), at(3), at(4));
    case Kernel.Reduce: return reduceValues(part, at(0), at(1), at(2), at(3), at(4), at(5), at(6));
    case Kernel.Product: return multiplyTensors(part, scratch, real(0), at(1), at(2), at(3), at(4), at(5), at(6), at(7), at(8), at(9), at(10), at(11), at(12), at(13));
    case Kernel.Fused: return fusedRows(part, scratch, at(0), at(1), at(2), at(3), at(4), at(5), at(6), <f32>real(7), at(8), at(9), at(10), at(11));
    case Kernel.Quantize: return quantize(part, at(0), at(1), at(2), at(3), at(4), at(5), at(6), at(7));
    case Kernel.Dequantize: return dequantize(at(0), at(1), at(2), at(3), at(4), at(5), at(6), at(7));
  }
}

/** A job's arguments are read only once a part is claimed, and they cannot change until that part is finished. */
function takeParts(): void {
  for (let left = atomic.load<i32>(UNCLAIMED); left > 0; left = atomic.load<i32>(UNCLAIMED)) {
    if (atomic.cmpxchg<i32>(UNCLAIMED, left, left - 1) !== left) continue;
    // Two threads thus get the same rows job after job, and find them in their own caches.
    work(thread & 1 ? load<i32>(PARTS) - 1 - atomic.add<i32>(FROM_END, 1) : atomic.add<i32>(FROM_START, 1));
    if (atomic.sub<i32>(UNFINISHED, 1) === 1 && thread > 0) atomic.notify(UNFINISHED, 1);
  }
}

/** Returns false if the time ran out. With -1 nanoseconds there is no limit. */
function awaitChange(counter: u32, value: i32, nanoseconds: i32): bool {
  for (let look = 0; look < LOOKS; look++) if (atomic.load<i32>(counter) !== value) return true;
  return atomic.wait<i32>(counter, value, nanoseconds) !== TIMED_OUT;
}

function awaitHelpers(): void {
  let waits = 0;
  for (let left = atomic.load<i32>(UNFINISHED); left > 0; left = atomic.load<i32>(UNFINISHED)) {
    if (awaitChange(UNFINISHED, left, WAIT_NANOSECONDS) || ++waits < MOST_WAITS) continue;
    atomic.store<i32>(HAS_FAILED, 1);
    return;
  }
}

/** Returns whether every part was done. Each thread has `scratchBytes` of `scratch` to itself. */
export function run(kernel: i32, parts: i32, isShared: bool, scratch: u32, scratchBytes: u32): bool {
  // A thread that was given up on may yet write anywhere.
  if (atomic.load<i32>(HAS_FAILED)) return false;
  store<i32>(KERNEL, kernel);
  store<i32>(PARTS, parts);
  store<u32>(SCRATCH, scratch);
  store<u32>(SCRATCH_BYTES, scratchBytes);
  if (!isShared) {
    for (let part = 0; part < parts; part++) work(part);
    return true;
  }
  store<i32>(FROM_START, 0);
  store<i32>(FROM_END, 0);
  atomic.store<i32>(UNFINISHED, parts);
  atomic.store<i32>(UNCLAIMED, parts);
  atomic.notify(UNCLAIMED, parts - 1);
  takeParts();
  awaitHelpers();
  return !atomic.load<i32>(HAS_FAILED);
}

/** A helper thread's loop. It ends only by a trap, after which the helper must call `giveUp`. */
export function serve(helper: u32): void {
  thread = helper;
  for (;;) {
    awaitChange(UNCLAIMED, 0, -1);
    takeParts();
  }
}

/** Wakes the caller, which would otherwise wait for the part that failed. */
export function giveUp(): void {
  atomic.store<i32>(HAS_FAILED, 1);
  atomic.sub<i32>(UNFINISHED, 1);
  atomic.notify(UNFINISHED, 1);
}
