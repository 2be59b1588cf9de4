/** `--export`: the files that the page offers, in one folder. */
import { initWasm, Resvg } from '@resvg/resvg-wasm';
import rendererCode from '@resvg/resvg-wasm/index_bg.wasm?url&inline';
import boldFont from 'dejavu-fonts-ttf/ttf/DejaVuSans-Bold.ttf?url&inline';
import plainFont from 'dejavu-fonts-ttf/ttf/DejaVuSans.ttf?url&inline';
import { parseHTML } from 'linkedom';
import { TEXT_EXPORTS } from '../report/exports/files';
import { htmlReport } from '../report/exports/html';
import { methodsOf } from '../report/exports/methods';
import { figuresOf } from '../report/figures/figures';
import { BARE_SUFFIX, figureSvg, PNG_SCALE } from '../report/figures/svg';
import { matrixFragment } from '../report/exports/links';
import type { Report } from '../report/report';
import type { Result } from '../result/result';
import { writeExportFolder } from './targets';

/** The command line knows no address that others can reach, so it writes only the end of a link. */
const LINK_NOTE =
  'To make a link, put the address of a site that hosts Ebbline before the line above. ' +
  'Without a site, send this file: "ebbline report link.txt" opens it, and so does a drop on the page.';

const bytesAt = async (address: string): Promise<Uint8Array<ArrayBuffer>> =>
  new Uint8Array(await (await fetch(address)).arrayBuffer());

export async function writeExports(folder: string, result: Result, report: Report): Promise<void> {
  const files = new Map<string, string | Uint8Array>();
  for (const [name, make] of Object.entries(TEXT_EXPORTS)) files.set(name, make(result, report));
  files.set('link.txt', `${await matrixFragment(report)}\n\n${LINK_NOTE}\n`);

  const { document } = parseHTML('<!doctype html><html></html>');
  const figures = figuresOf(report);
  const drawn = figures.map((figure) => ({ name: figure.name, svg: figureSvg(figure, document) }));
  const bare = figures.map((figure) => ({ name: figure.name + BARE_SUFFIX, svg: figureSvg(figure, document, true) }));
  const svgs = drawn.map(({ svg }) => svg);
  files.set('report.html', htmlReport(report, methodsOf(result, report), svgs));
  await initWasm(await bytesAt(rendererCode));
  const font = { fontBuffers: await Promise.all([plainFont, boldFont].map(bytesAt)) };
  for (const { name, svg } of [...drawn, ...bare]) {
    const renderer = new Resvg(svg, { font, fitTo: { mode: 'zoom', value: PNG_SCALE } });
    const image = renderer.render();
    files.set(`${name}.svg`, svg).set(`${name}.png`, image.asPng());
    [image, renderer].forEach((held) => held.free());
  }
  await writeExportFolder(folder, files);
}
