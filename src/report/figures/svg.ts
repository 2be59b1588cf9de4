/** Writes a figure as a standalone SVG file, on white. */
import { escapeMarkup } from '../exports/escape';
import { PAPER, type Figure } from './figure';
import { BOLD, wrapped } from './text';

/** This gives enough pixels to print a figure at the width of a page. */
export const PNG_SCALE = 3;
const WIDTH = 720;
const PAD = 16;
const LINE_HEIGHT = 18;

/** What a file's name gets if the figure has no headline, as for a paper whose caption says it. */
export const BARE_SUFFIX = '-bare';

export function figureSvg({ finding, title, hint, draw }: Figure, document: Document, isBare = false): string {
  const width = WIDTH - 2 * PAD;
  const plot = draw({ width, description: finding, palette: PAPER, document });
  const headline = [
    ...wrapped(finding, (width * 12) / 14 / BOLD).map((text) => ({ text, look: 'font-size="14" font-weight="bold"' })),
    ...wrapped(`${title}. ${hint}`, width).map((text) => ({ text, look: `font-size="12" fill="${PAPER.colours[4]}"` })),
  ];
  const heading = isBare ? [] : headline;
  const top = PAD + LINE_HEIGHT * heading.length + (isBare ? 0 : 4);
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
