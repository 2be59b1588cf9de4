/** The verdicts as short Markdown, for a pull request or a model card. */
import { titleOf } from '../../study/study';
import { leadOf } from '../lead';
import { type Report, type VerdictSentence } from '../report';
import { verdictsOf } from '../verdicts/verdicts';
import { escapeMarkdown } from './escape';
import { markdownTables } from './tables';

/** A host would turn these into links, or notify whoever has the name. A code span shows them as text. */
const LIVE = /@\w|:\/\/|www\./i;

function quoted(text: string): string {
  if (!LIVE.test(text)) return escapeMarkdown(text);
  return `\`${text.replace(/[`\p{Cc}]/gu, ' ')}\``;
}

function bullet(title: string, { text, example }: VerdictSentence): string[] {
  const turns = example ? [{ stage: 'Asked', text: example.question }, ...example.replies] : [];
  return [
    `- **${title}:** ${quoted(text)}`,
    ...turns.map((turn) => `  - *${escapeMarkdown(turn.stage)}:* ${quoted(turn.text)}`),
  ];
}

export function markdownSummary(report: Report): string {
  const groups = verdictsOf(report);
  // A checkup's lead names the rest, and its table has every score.
  const isShown = (kind: string, place: number, rank: number): boolean =>
    !report.checkup || kind === 'fault' || (rank === 0 && (kind === 'loss' || place === 0));
  const bullets = groups.flatMap(({ kind, title, sentences }, place) =>
    sentences.flatMap((one, rank) => (isShown(kind, place, rank) ? bullet(title, one) : [])),
  );
  const blocks = [
    `### Ebbline: ${escapeMarkdown(titleOf(report.study))}`,
    !report.isComplete && 'The run was stopped before all its items were scored.',
    leadOf(report).map(quoted).join(' '),
    bullets.join('\n'),
    `<details><summary>All scores</summary>\n\n${markdownTables(report)}\n</details>`,
  ];
  return `${blocks.filter(Boolean).join('\n\n')}\n`;
}
