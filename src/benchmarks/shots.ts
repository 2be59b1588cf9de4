/** Few-shot prompts, as the harness builds them with its `first_n` sampler. */
import type { Request } from '../requests/requests';
import type { Example, Item } from './benchmark';

/** The first `shots` examples of the pool but for the item itself, or nothing where the pool has too few. */
export function preambleFor(item: Example, pool: readonly Example[], shots: number): string | undefined {
  const chosen: string[] = [];
  for (const { solved } of pool) {
    if (chosen.length === shots) break;
    if (solved !== item.solved) chosen.push(`${solved}\n\n`);
  }
  return chosen.length === shots ? chosen.join('') : undefined;
}

/** The item's requests as the model gets them. */
export function fullRequests(item: Item, preambles: readonly string[]): Request[] {
  return item.requests.map((request) =>
    request.kind === 'document' ? request : { ...request, context: preambles[item.preamble] + request.context },
  );
}
