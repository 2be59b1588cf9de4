/** The exports that need the page's own document to be drawn. */
import { htmlReport } from '../report/exports/html';
import { figuresOf as allFigures, type Figure } from '../report/figures/figures';
import { figureSvg, PNG_SCALE } from '../report/figures/svg';
import type { Report } from '../report/report';
import './figure.css';

export { SCREEN } from '../report/figures/style';

/** Plot puts a style sheet into each figure, which the content security policy bars. figure.css stands in for it. */
function withoutSheet(plot: Element): Element {
  plot.querySelector('style')?.remove();
  plot.classList.add('drawn');
  return plot;
}

export const figuresOf = (report: Report): Figure[] =>
  allFigures(report).map((figure) => ({ ...figure, draw: (options) => withoutSheet(figure.draw(options)) }));

export const svgFile = (figure: Figure): Blob => new Blob([figureSvg(figure, document)], { type: 'image/svg+xml' });

export async function pngFile(figure: Figure): Promise<Blob> {
  const image = Object.assign(new Image(), { src: URL.createObjectURL(svgFile(figure)) });
  await image.decode().finally(() => URL.revokeObjectURL(image.src));
  const canvas = new OffscreenCanvas(PNG_SCALE * image.width, PNG_SCALE * image.height);
  canvas.getContext('2d')!.drawImage(image, 0, 0, canvas.width, canvas.height);
  return canvas.convertToBlob();
}

export function htmlFile(report: Report, methods: string): Blob {
  return new Blob([
    htmlReport(
      report,
      methods,
      figuresOf(report).map((figure) => figureSvg(figure, document)),
    ),
  ]);
}
