/** CIDEr-D as pycocoevalcap computes it, times 100 as papers print it. */
import { range, sum } from '../common/numbers';
import { captionWords } from './treebank';

const LONGEST_GRAM = 4;
const SIGMA = 6;
const SCALE = 1000;

/** A caption's n-grams, as one list of their numbers for each length n. */
type Grams = number[][];

interface Vector {
  /** There is one part for each length of n-gram. */
  parts: { weights: Map<number, number>; norm: number }[];
  bigrams: number;
}

function similarity(given: Vector, reference: Vector): number {
  const cosines = given.parts.map(({ weights, norm }, length) => {
    const other = reference.parts[length]!;
    let shared = 0;
    for (const [gram, weight] of weights) {
      const wanted = other.weights.get(gram) ?? 0;
      shared += Math.min(weight, wanted) * wanted;
    }
    return shared && shared / (norm * other.norm);
  });
  return (sum(cosines) / LONGEST_GRAM) * Math.exp(-((given.bigrams - reference.bigrams) ** 2) / (2 * SIGMA ** 2));
}

export class Cider {
  private readonly numbers = new Map<string, number>();
  /** For each n-gram, how many images have it in a reference. */
  private readonly frequencies: number[] = [];
  private readonly references: Grams[][];
  private readonly logImages: number;

  /** Both hold the reference captions of each image. `others` are never scored, and only help to weigh the n-grams. */
  constructor(scored: readonly (readonly string[])[], others: readonly (readonly string[])[] = []) {
    this.references = scored.map((captions) => this.addImage(captions));
    for (const captions of others) this.addImage(captions);
    this.logImages = Math.log(scored.length + others.length);
  }

  score(image: number, caption: string): number {
    const given = this.vectorOf(this.gramsOf(caption));
    const references = this.references[image]!;
    const total = sum(references.map((grams) => similarity(given, this.vectorOf(grams))));
    return total && (SCALE * total) / references.length;
  }

  private addImage(captions: readonly string[]): Grams[] {
    const references = captions.map((caption) => this.gramsOf(caption));
    const seen = new Set<number>();
    for (const grams of references) for (const ofLength of grams) for (const gram of ofLength) seen.add(gram);
    for (const gram of seen) this.frequencies[gram]!++;
    return references;
  }

  private gramsOf(caption: string): Grams {
    const words = captionWords(caption);
    const grams: Grams = range(LONGEST_GRAM).map(() => []);
    for (let start = 0; start < words.length; start++) {
      let text = '';
      for (let length = 0; length < LONGEST_GRAM && start + length < words.length; length++) {
        text += `${words[start + length]} `;
        let gram = this.numbers.get(text);
        if (gram === undefined) this.numbers.set(text, (gram = this.frequencies.push(0) - 1));
        grams[length]!.push(gram);
      }
    }
    return grams;
  }

  private vectorOf(grams: Grams): Vector {
    const parts = grams.map((ofLength) => {
      const weights = new Map<number, number>();
      for (const gram of ofLength) {
        const rarity = this.logImages - Math.log(Math.max(1, this.frequencies[gram]!));
        weights.set(gram, (weights.get(gram) ?? 0) + rarity);
      }
      let squares = 0;
      for (const weight of weights.values()) squares += weight ** 2;
      return { weights, norm: Math.sqrt(squares) };
    });
    return { parts, bigrams: grams[1]!.length };
  }
}
