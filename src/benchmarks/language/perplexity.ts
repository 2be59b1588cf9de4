import { DEFAULT_WINDOW } from '../../study/study';
import type { Benchmark } from '../benchmark';

export const perplexity: Benchmark = {
  title: 'Perplexity',
  layouts: [['text']],
  defaultShots: () => 0,
  read(row, task) {
    const text = row.text('text');
    return {
      requests: [{ kind: 'document', text, window: task.window ?? DEFAULT_WINDOW }],
      target: { kind: 'document', bytes: new TextEncoder().encode(text).length },
      solved: text,
    };
  },
};
