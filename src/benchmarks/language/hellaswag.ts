import * as v from 'valibot';
import { goldByLabel, multipleChoice, paperShots } from '../prompts';
import { Text } from '../row';

const Endings = v.pipe(v.array(Text), v.minLength(2));

/** Takes out WikiHow's markup. The harness does the same to Okapi's ARC. */
export function withoutMarkup(text: string): string {
  return text
    .trim()
    .replaceAll(' [title]', '. ')
    .replace(/\[[^\n]*?\]/g, '')
    .replaceAll('  ', ' ');
}

/** The harness lowers all but the first letter, even that of a German noun. */
const capitalized = (text: string): string => text.toLowerCase().replace(/^./u, (first) => first.toUpperCase());

export const hellaswag = multipleChoice({
  title: 'HellaSwag',
  layouts: [['activity_label', 'ctx_a', 'ctx_b', 'endings', 'label']],
  sources: {
    en: { repository: 'Rowan/hellaswag', split: 'validation', shotSplit: 'train' },
    de: { repository: 'alexandrainst/m_hellaswag', config: 'de', split: 'val' },
    bg: { repository: 'INSAIT-Institute/hellaswag-bgeval', split: 'validation' },
  },
  defaultShots: paperShots(0),
  shotDraw: () => 'spare',
  prompt: (row) =>
    withoutMarkup(`${row.text('activity_label')}: ${row.text('ctx_a')} ${capitalized(row.textOr('ctx_b', ''))}`),
  choices: (row) => row.nested('endings', Endings, 'a list, such as ["sits down.", "flies off."]').map(withoutMarkup),
  gold: (row, choices) => goldByLabel(row, 'label', Object.keys(choices)),
});
