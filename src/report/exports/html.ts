/** The report as one file that needs no script, no font and no network. */
import { leadOf } from '../lead';
import { type Report, type VerdictSentence } from '../report';
import { verdictsOf } from '../verdicts/verdicts';
import { titleOf } from '../../study/study';
import { escapeMarkup } from './escape';
import { htmlTables } from './tables';

const STYLE = `
body { max-width: 48rem; margin: 2rem auto; padding: 0 1rem; font: 16px/1.5 system-ui, sans-serif; color: #1c2427; background: #fff; overflow-wrap: anywhere }
h2 { margin: 1.75rem 0 0.4rem; font-size: 1.1rem } p { margin: 0.4rem 0 } .note, small { color: #5b676c; font-size: 0.8rem; font-weight: 400 }
.wide { margin-top: 1rem; overflow-x: auto } table { width: 100%; border-collapse: collapse; font-variant-numeric: tabular-nums } small { display: block }
th, td { padding: 0.4rem 0.6rem; border-bottom: 1px solid #e0dfd8; text-align: right; vertical-align: top; white-space: nowrap } th:first-child { text-align: left }
.lead { font-size: 1.15rem } dt { color: #5b676c } dd { margin: 0 }
dl { display: grid; grid-template-columns: fit-content(30%) 1fr; gap: 0.15rem 1rem; margin: 0.4rem 0 1rem; padding-left: 0.8rem; border-left: 3px solid #e0dfd8; font-size: 0.9rem }
body > svg { max-width: 100%; height: auto; margin-top: 1.25rem }`;

function verdictHtml({ text, example }: VerdictSentence): string {
  const turns = example ? [{ stage: 'Asked', text: example.question }, ...example.replies] : [];
  const terms = turns.map((turn) => `<dt>${escapeMarkup(turn.stage)}</dt><dd>${escapeMarkup(turn.text)}</dd>`);
  return `<p>${escapeMarkup(text)}</p>${example ? `<dl>${terms.join('')}</dl>` : ''}`;
}

/** Each of `figures` is the text of an SVG file. */
export function htmlReport(report: Report, methods: string, figures: readonly string[]): string {
  const title = escapeMarkup(titleOf(report.study));
  const section = (heading: string, texts: readonly string[]): string =>
    texts.length > 0 ? `<h2>${heading}</h2>${texts.map((text) => `<p>${escapeMarkup(text)}</p>`).join('\n')}` : '';
  const lead = leadOf(report).join(' ');
  return [
    '<!doctype html><html lang="en"><meta charset="utf-8"><meta name="viewport" content="width=device-width, initial-scale=1">',
    `<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">`,
    `<title>${title}</title><style>${STYLE}</style><body><h1>${title}</h1>`,
    ...(lead ? [`<p class="lead">${escapeMarkup(lead)}</p>`] : []),
    ...verdictsOf(report).map(({ title, sentences }) => `<h2>${title}</h2>${sentences.map(verdictHtml).join('\n')}`),
    htmlTables(report),
    section('Keep in mind', report.warnings),
    ...figures,
    section('Methods', [methods]),
    '</body></html>\n',
  ].join('\n');
}
