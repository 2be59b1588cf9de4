/** Ranks the words of a task's documents by how much less likely they became between two stages. */
import { scoredTexts } from '../../tasks/record';
import type { Result } from '../result';
import { lossChanges } from './tokens';

export interface LostWord {
  text: string;
  /** How often it occurs. */
  times: number;
  /** In nats, on average over its occurrences. */
  lossRise: number;
}

const MOST_WORDS = 12;
/** A word must have become a tenth less likely. */
const LEAST_RISE = Math.log(1.1);

const segmenter = new Intl.Segmenter('en', { granularity: 'word' });

/** The word with a text's first token is left out, since nothing before it says what will follow. */
export function lostWords(result: Result, { task, from, to }: { task: number; from: number; to: number }): LostWord[] {
  const words = new Map<string, LostWord>();
  for (const [item, { requests }] of result.tasks[task]!.items.entries()) {
    const [before, after] = [from, to].map((stage) => scoredTexts(result.responses[stage]![task]![item] ?? [])[0]);
    if (requests[0]?.kind !== 'document' || !before || !after) continue;
    const segments = segmenter.segment(requests[0].text);
    let [start, first, last] = [0, -1, -1];
    for (const { text, lossRise } of lossChanges(requests[0].text, before, after)) {
      // A token begins with the space before its word.
      const { segment, index, isWordLike } = segments.containing(start + Math.max(0, text.search(/\S/))) ?? {};
      if (start === 0) first = index ?? 0;
      start += text.length;
      if (!isWordLike || index === first) continue;
      const word = words.get(segment!) ?? words.set(segment!, { text: segment!, times: 0, lossRise: 0 }).get(segment!)!;
      word.times += Number(index !== last);
      word.lossRise += lossRise;
      last = index!;
    }
  }
  const means = Array.from(words.values(), (word) => ({ ...word, lossRise: word.lossRise / word.times }));
  const lost = means.filter(({ lossRise }) => lossRise >= LEAST_RISE);
  return lost.sort((a, b) => b.lossRise - a.lossRise).slice(0, MOST_WORDS);
}
