/** Writes a figure as a standalone SVG file, on white and with its finding as the title. */
import { escapeMarkup } from '../exports/escape';
import { PAPER, type Figure } from './figure';

/** This gives enough pixels to print a figure at the width of a page. */
export const PNG_SCALE = 3;
const WIDTH = 720;
const PAD = 16;
const LINE_HEIGHT = 18;

/** Breaks a text into lines of at most `length` characters. */
const wrapped = (text: string, length: number): string[] =>
  text.match(new RegExp(`\\S.{0,${length - 1}}(?=\\s|$)|\\S{${length}}`, 'g')) ?? [];

export function figureSvg({ finding, title, hint, draw }: Figure, document: Document): string {
  const plot = draw({ width: WIDTH - 2 * PAD, description: finding, palette: PAPER, document });
  const heading = [
    ...wrapped(finding, 78).map((text) => ({ text, look: 'font-size="14" font-weight="bold"' })),
    ...wrapped(`${title}. ${hint}`, 104).map((text) => ({ text, look: `font-size="12" fill="${PAPER.colours[4]}"` })),
  ];
  const top = PAD + LINE_HEIGHT * heading.length;
  const height = Math.ceil(top + Number(plot.getAttribute('height')) + PAD);
  // Plot's style sheet and font are meant for a web page.
  plot.querySelector('style')?.remove();
  for (const name of ['style', 'class', 'font-family', 'aria-label']) plot.removeAttribute(name);
  for (const [name, value] of Object.entries({ x: PAD, y: top, 'font-size': 12, overflow: 'visible' }))
    plot.setAttribute(name, String(value));
  return [
    `<svg xmlns="http://www.w3.org/2000/svg" width="${WIDTH}" height="${height}" viewBox="0 0 ${WIDTH} ${height}" role="img" ` +
      `font-family="'DejaVu Sans', Helvetica, Arial, sans-serif" color="${PAPER.ink}" fill="${PAPER.ink}">`,
    `<title>${escapeMarkup(finding)}</title><rect width="100%" height="100%" fill="${PAPER.card}"/>`,
    ...heading.map(
      ({ text, look }, line) =>
        `<text x="${PAD}" y="${PAD + 10 + LINE_HEIGHT * line}" ${look}>${escapeMarkup(text)}</text>`,
    ),
    // XML does not know the entity &nbsp;.
    plot.outerHTML.replaceAll('&nbsp;', '&#160;'),
    '</svg>\n',
  ].join('\n');
}
