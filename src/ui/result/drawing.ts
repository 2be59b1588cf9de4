/** Draws the report's figures into the page and into files. It is loaded on demand, since Plot is large. */
import { htmlReport } from '../../report/exports/html';
import { figuresOf } from '../../report/figures/figures';
import { SCREEN, type Figure } from '../../report/figures/figure';
import { BARE_SUFFIX, figureSvg, PNG_SCALE } from '../../report/figures/svg';
import type { Report } from '../../report/report';
import type { OnPick } from './picking';

export { BARE_SUFFIX, figuresOf };

/** Plot sets `value` to the point under the pointer. */
type Plot = Element & { value?: { stage?: number; task?: number } };

export function drawInto(
  node: HTMLElement,
  figure: Pick<Figure, 'finding' | 'draw'>,
  width: number,
  onpick?: OnPick,
): void {
  const plot: Plot = figure.draw({ width, description: figure.finding, palette: SCREEN, document, isLive: true });
  // The content security policy bars Plot's style sheet. `Figures.svelte` has the rules that are needed.
  plot.querySelector('style')?.remove();
  plot.setAttribute('role', 'img');
  // Plot labels its inner groups too, but ARIA allows no labels inside an image.
  for (const group of plot.querySelectorAll('[aria-label]')) group.removeAttribute('aria-label');
  plot.addEventListener('input', () => (node.style.cursor = plot.value?.stage === undefined ? '' : 'pointer'));
  plot.addEventListener('click', () => plot.value?.stage !== undefined && onpick?.(plot.value.stage, plot.value.task));
  node.replaceChildren(plot);
}

export const svgFile = (figure: Figure, isBare: boolean): Blob =>
  new Blob([figureSvg(figure, document, isBare)], { type: 'image/svg+xml' });

export async function pngFile(figure: Figure, isBare: boolean): Promise<Blob> {
  const image = Object.assign(new Image(), { src: URL.createObjectURL(svgFile(figure, isBare)) });
  await image.decode().finally(() => URL.revokeObjectURL(image.src));
  const canvas = new OffscreenCanvas(PNG_SCALE * image.width, PNG_SCALE * image.height);
  canvas.getContext('2d')!.drawImage(image, 0, 0, canvas.width, canvas.height);
  return canvas.convertToBlob();
}

export function htmlFile(report: Report, methods: string): Blob {
  const figures = figuresOf(report).map((figure) => figureSvg(figure, document));
  return new Blob([htmlReport(report, methods, figures)]);
}
