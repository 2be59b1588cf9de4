/**
 * Greedy generation of a batch of answers over one KV cache.
 *
 * Prompts and answers form a prefix tree, as in packing.ts, but one that grows at its tips. A pass feeds the newest
 * token of every answer, and as much of the waiting prompts as fits. The cache keeps only the ancestors of the tips.
 *
 * A short pass spends most of its time reading weights, or on a GPU in dispatching. So where an answer's next tokens
 * can be guessed, they are fed too, and kept as far as the model agrees. This is speculative decoding.
 */
import { sum } from '../common/numbers';
import { commonPrefixLength } from '../common/prefix';
import type { Pass } from './backend';
import { Guesser, HitRates } from './guessing';
import { compareTokens } from './packing';

export interface Generation {
  /** At least one token. */
  prompt: readonly number[];
  /** `isFinished` must be true after this many tokens at the latest. */
  maxTokens: number;
  isFinished(generated: readonly number[]): boolean;
  /** The tokens that it is expected to give. They change only how many passes it takes. */
  draft?: readonly number[];
}

/** A generation that no token stops early. */
export function ofLength(prompt: readonly number[], maxTokens: number): Generation {
  return { prompt, maxTokens, isFinished: ({ length }) => length === maxTokens };
}

interface BatchLimits {
  passTokens: number;
  /** Gives a lower limit than `passTokens` for the next pass. */
  pace?(): number;
  answersAtOnce: number;
  /** How many tokens the cache may hold beyond those that the longest generation needs alone. */
  extraSlots: number;
}

/** The mask is dense, so a prompt waits while the cache has more than this many passes of tokens that it does not share. */
const MOST_FOREIGN_PASSES = 8;
/** Besides its rows, a pass costs about this share of a full one. */
const PASS_OVERHEAD = 1 / 16;

export interface Progress {
  /** The results that one pass completed, by their position in the list given. */
  completed: Map<number, number[]>;
  /** The share of the list's work that is done. */
  share: number;
}

interface Node {
  token: number;
  position: number;
  parent: Node | undefined;
}

interface Waiting extends Generation {
  index: number;
  /** How many tokens it shares with the prompt before it. Its last token is never shared, because it needs its own row. */
  shared: number;
}

interface Running extends Waiting {
  /** What is left of its prompt, or else its newest token. */
  unfed: Node[];
  /** The last token of its prompt or its newest one, and then the guesses that the current pass feeds after it. */
  tips: Node[];
  guesser: Guesser;
  generated: number[];
}

function chain(parent: Node | undefined, tokens: readonly number[]): Node[] {
  return tokens.map((token) => (parent = { token, position: parent ? parent.position + 1 : 0, parent }));
}

function inOrder(generations: readonly Generation[]): Waiting[] {
  return generations
    .map((generation, index) => ({ ...generation, index }))
    .sort((a, b) => compareTokens(a.prompt, b.prompt))
    .map((one, place, all) => {
      const shared = commonPrefixLength(all[place - 1]?.prompt ?? [], one.prompt);
      return { ...one, shared: Math.min(shared, one.prompt.length - 1) };
    });
}

/** The most tokens that a generation can add to the cache. Its last token is never fed. */
const costOf = ({ prompt, shared, maxTokens }: Waiting): number => prompt.length - shared + maxTokens - 1;

class Batch {
  private readonly waiting: Waiting[];
  private running: Running[] = [];
  /** The prompt that was admitted last. The next one branches from it. */
  private path: Node[] = [];
  private cache: Node[] = [];
  /** The answers whose next token the current pass chooses. */
  private choosing: Running[] = [];
  private readonly capacity: number;
  private readonly work: number;
  private done = 0;

  constructor(
    generations: readonly Generation[],
    private readonly limits: BatchLimits,
    private readonly rates: HitRates,
  ) {
    this.waiting = inOrder(generations);
    this.work = sum(this.waiting.map(costOf));
    this.capacity = limits.extraSlots + this.waiting.reduce((most, one) => Math.max(most, one.shared + costOf(one)), 0);
  }

  nextPass(): Pass | undefined {
    while (this.hasRoom()) this.admit(this.waiting.shift()!);
    const fed = this.feed(this.limits.pace?.() ?? this.limits.passTokens);
    if (fed.length === 0) return undefined;

    const nodes = [...this.cache, ...fed];
    const slots = new Map(nodes.map((node, slot) => [node, slot]));
    const needed = this.needed();
    const cached = this.cache.length;
    this.cache = nodes.filter((node) => needed.has(node));
    this.done += fed.length - sum(this.choosing.map(({ tips }) => tips.length - 1));
    return {
      tokens: fed.map(({ token }) => token),
      positions: fed.map(({ position }) => position),
      parents: nodes.map(({ parent }) => (parent ? slots.get(parent)! : -1)),
      kept: this.cache.map((node) => slots.get(node)!),
      forks: [...this.forks()].flatMap((node) => (node && slots.get(node)) ?? []),
      predictions: [],
      choosing: this.choosing.flatMap(({ tips }) => tips.map((tip) => slots.get(tip)! - cached)),
    };
  }

  /** Takes the tokens that the pass chose. */
  advance(chosen: readonly number[]): Progress {
    const completed = new Map<number, number[]>();
    let next = 0;
    for (const one of this.choosing) {
      if (this.extend(one, chosen.slice(next, (next += one.tips.length)))) continue;
      completed.set(one.index, one.generated);
      this.done += one.maxTokens - one.generated.length;
    }
    this.running = this.running.filter(({ index }) => !completed.has(index));
    return { completed, share: this.done / this.work };
  }

  /** Picks a pass's rows. Answers run in the order of their admission, so those that have begun come before any prompt. */
  private feed(passTokens: number): Node[] {
    const fed: Node[] = [];
    const overhead = (PASS_OVERHEAD * passTokens) / this.running.length;
    let begun = this.running.filter(({ generated }) => generated.length > 0).length;
    this.choosing = [];
    for (const one of this.running) {
      const { unfed, tips, generated, maxTokens, guesser } = one;
      fed.push(...unfed.splice(0, passTokens - fed.length));
      if (unfed.length > 0) break;
      if (generated.length > 0) begun--;
      // Guesses leave a row for each later answer that has begun.
      const most = Math.min(passTokens - fed.length - begun, maxTokens - 1 - generated.length);
      const guesses = chain(tips[0], guesser.guess(most, overhead));
      tips.push(...guesses);
      fed.push(...guesses);
      this.choosing.push(one);
    }
    return fed;
  }

  /** Takes the choice after each of its tips, up to the first wrong guess. Returns whether the answer goes on. */
  private extend(one: Running, choices: readonly number[]): boolean {
    const { generated, tips, guesser } = one;
    const last = choices.findIndex((token, place) => token !== tips[place + 1]?.token);
    for (let place = 0; place <= last; place++) {
      generated.push(choices[place]!);
      guesser.advance(choices[place]!);
      if (one.isFinished(generated)) return false;
      if (place < last) this.done++;
    }
    one.tips = chain(tips[last], [choices[last]!]);
    one.unfed = [...one.tips];
    return true;
  }

  /** Room is set aside for every answer's full length, so that none ever has to be dropped halfway. */
  private hasRoom(): boolean {
    const [next] = this.waiting;
    if (!next || this.running.length >= this.limits.answersAtOnce) return false;
    const held = this.needed().size;
    if (held - next.shared > MOST_FOREIGN_PASSES * this.limits.passTokens) return false;
    const promised = sum(this.running.map(({ maxTokens, generated }) => maxTokens - 1 - generated.length));
    return held + promised + costOf(next) <= this.capacity;
  }

  private admit(next: Waiting): void {
    const own = chain(this.path[next.shared - 1], next.prompt.slice(next.shared));
    this.path = this.path.slice(0, next.shared).concat(own);
    const guesser = new Guesser(next.draft ?? [], this.rates);
    this.running.push({ ...next, unfed: own, tips: own.slice(-1), guesser, generated: [] });
  }

  /** The nodes that may yet get children: where unfed tokens hang, any guess, and where the waiting prompts branch off. */
  private forks(): Set<Node | undefined> {
    const forks = new Set(this.running.flatMap(({ unfed, tips }) => [unfed[0]?.parent, ...tips]));
    let depth = Infinity;
    for (const { shared } of this.waiting) forks.add(this.path[(depth = Math.min(depth, shared)) - 1]);
    return forks;
  }

  private needed(): Set<Node> {
    const needed = new Set<Node>();
    const branchOfNext = this.path[(this.waiting[0]?.shared ?? 0) - 1];
    for (let node of [branchOfNext, ...this.running.map(({ tips }) => tips.at(-1))]) {
      for (; node && !needed.has(node); node = node.parent) needed.add(node);
    }
    return needed;
  }
}

/**
 * `choose` runs a pass, and gives the likeliest token after each of its `choosing` rows.
 * `rates` carries over how well the guesses of earlier batches did.
 */
export async function* generateAll(
  generations: readonly Generation[],
  limits: BatchLimits,
  choose: (pass: Pass) => Promise<number[]>,
  rates = new HitRates(),
): AsyncGenerator<Progress> {
  rates.fade();
  const batch = new Batch(generations, limits, rates);
  for (let pass = batch.nextPass(); pass; pass = batch.nextPass()) yield batch.advance(await choose(pass));
}
