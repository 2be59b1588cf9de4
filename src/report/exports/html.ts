/** The report as one file that needs no script, no font and no network. */
import type { Report } from '../report';
import { verdictsOf } from '../verdicts/verdicts';
import { titleOf } from '../../study/study';
import { escapeMarkup } from './escape';
import { htmlTables } from './tables';

const STYLE = `
body { max-width: 48rem; margin: 2rem auto; padding: 0 1rem; font: 16px/1.5 system-ui, sans-serif; color: #1c2427; background: #fff; overflow-wrap: anywhere }
h2 { margin: 1.75rem 0 0.4rem; font-size: 1.1rem } p { margin: 0.4rem 0 } .note, small { color: #5b676c; font-size: 0.8rem; font-weight: 400 }
.wide { margin-top: 1rem; overflow-x: auto } table { width: 100%; border-collapse: collapse; font-variant-numeric: tabular-nums } small { display: block }
th, td { padding: 0.4rem 0.6rem; border-bottom: 1px solid #e0dfd8; text-align: right; vertical-align: top; white-space: nowrap } th:first-child { text-align: left }
body > svg { max-width: 100%; height: auto; margin-top: 1.25rem }`;

/** Each of `figures` is the text of an SVG file. */
export function htmlReport(report: Report, methods: string, figures: readonly string[]): string {
  const title = escapeMarkup(titleOf(report.study));
  const section = (heading: string, texts: readonly string[]): string =>
    texts.length > 0 ? `<h2>${heading}</h2>${texts.map((text) => `<p>${escapeMarkup(text)}</p>`).join('\n')}` : '';
  const textOf = ({ text }: { text: string }): string => text;
  return [
    '<!doctype html><html lang="en"><meta charset="utf-8"><meta name="viewport" content="width=device-width, initial-scale=1">',
    `<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">`,
    `<title>${title}</title><style>${STYLE}</style><body><h1>${title}</h1>`,
    ...verdictsOf(report).map(({ title, sentences }) => section(title, sentences.map(textOf))),
    htmlTables(report),
    section('Keep in mind', report.warnings),
    ...figures,
    section('Methods', [methods]),
    '</body></html>\n',
  ].join('\n');
}
