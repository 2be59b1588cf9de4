import * as v from 'valibot';
import type { Benchmark } from '../benchmark';
import { choiceExample, goldByLabel } from '../choice';
import { paperShots } from '../protocol';
import { Text } from '../row';

const Endings = v.pipe(v.array(Text), v.minLength(2));

/** Takes out WikiHow's markup. The harness does the same to Okapi's ARC. */
export function clean(text: string): string {
  return text
    .trim()
    .replaceAll(' [title]', '. ')
    .replace(/\[[^\n]*?\]/g, '')
    .replaceAll('  ', ' ');
}

/** Python's `capitalize` lowers all but the first letter, German nouns included. */
function capitalize(text: string): string {
  return text.toLowerCase().replace(/^./u, (first) => first.toUpperCase());
}

export const hellaSwag: Benchmark = {
  title: 'HellaSwag',
  layouts: [['activity_label', 'ctx_a', 'ctx_b', 'endings', 'label']],
  sources: {
    en: { repository: 'Rowan/hellaswag', split: 'validation', shotSplit: 'train' },
    de: { repository: 'alexandrainst/m_hellaswag', config: 'de', split: 'val' },
    bg: { repository: 'INSAIT-Institute/hellaswag-bgeval', split: 'validation' },
  },
  isGenerated: false,
  defaultShots: paperShots(0),
  shotDraw: () => 'spare',
  read(row) {
    const scene = `${row.text('activity_label')}: ${row.text('ctx_a')} ${capitalize(row.textOr('ctx_b', ''))}`;
    const endings = row.nested('endings', Endings, 'a list, such as ["sits down.", "flies off."]');
    const labels = endings.map((_, index) => String(index));
    return choiceExample(clean(scene), endings.map(clean), goldByLabel(row, 'label', labels));
  },
};
