import { DEFAULT_WINDOW } from '../../study/study';
import type { Benchmark } from '../benchmark';
import { Row } from '../row';
import { belebele } from './belebele';

/** Belebele repeats a passage for each question. Sorted by their links, passages line up across languages. */
function distinctPassages(rows: readonly Row[]): Row[] {
  const byText = new Map(rows.map((row) => [row.text('flores_passage'), { link: row.text('link'), place: row.place }]));
  return [...byText]
    .sort(([, a], [, b]) => Number(a.link > b.link) - Number(a.link < b.link))
    .map(([text, { place }]) => new Row(new Map([['text', text]]), place));
}

export const perplexity: Benchmark = {
  title: 'Perplexity',
  layouts: [['text']],
  sources: Object.fromEntries(
    Object.entries(belebele.sources).map(([language, source]) => [language, { ...source, select: distinctPassages }]),
  ),
  isGenerated: false,
  defaultShots: () => 0,
  read(row, task) {
    const text = row.text('text');
    return {
      requests: [{ kind: 'document', text, window: task.window ?? DEFAULT_WINDOW }],
      target: { kind: 'document', bytes: new TextEncoder().encode(text).length },
      solved: { prompt: '', gap: '', answer: text },
    };
  },
};
