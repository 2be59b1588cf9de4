/** Calls the kernels in kernels/recurrence.ts, which read a token's ancestors from the cache. */
import type { Recurrence } from '../../models/architectures/operations';
import type { Pass } from '../backend';
import { tapsOf } from '../cache-layout';
import type { Place } from './cache';
import { Kernel } from './kernels/protocol';
import type { Machine } from './machine';
import type { Matrix } from './matrix';
import type { Value } from './program';

/** `kernel` has a row for each tap. `bias` is an address, or 0. */
export function convolve(
  machine: Machine,
  { pages, firstHead }: Place,
  { tokens, parents }: Pass,
  x: Value,
  kernel: Matrix,
  bias: number,
  out: number,
): void {
  pages.store(firstHead, 1, x);
  const taps = pages.table(`${kernel.rows}`, () =>
    tokens.flatMap((_, row) =>
      tapsOf(parents, pages.firstFresh + row, kernel.rows).map((slot) => pages.addresses[slot] ?? 0),
    ),
  );
  const given = [taps, kernel.rows, pages.offsetOf(firstHead), x.width, kernel.address, bias, out];
  machine.run(Kernel.Convolve, tokens.length, ...given);
}

/** `addresses` are those of the operation's inputs, and then of its two weights. */
export function recur(
  machine: Machine,
  { pages, firstHead }: Place,
  { tokens, parents }: Pass,
  { heads, keyHeads, keyWidth, valueWidth, isDelta }: Recurrence,
  addresses: number[],
  out: number,
): void {
  const tree = pages.table('tree', () => parents.flatMap((parent, slot) => [pages.addresses[slot]!, parent]));
  const [sizes, cached] = [
    [heads, keyHeads, keyWidth, valueWidth],
    [tree, pages.firstFresh, pages.offsetOf(firstHead)],
  ];
  machine.reserveScratch(Math.max(64 + 8 * valueWidth, 4 * heads));
  if (isDelta) return machine.run(Kernel.DeltaRule, heads, tokens.length, ...sizes, ...addresses, ...cached, out);
  machine.run(Kernel.StoreTerms, tokens.length, ...sizes, ...addresses.slice(1), ...cached);
  machine.run(Kernel.ReadTerms, tokens.length, ...sizes, addresses[0]!, ...cached, out);
}
