/** `--export`: the files that the page offers, in one folder. */
import { mkdir, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { initWasm, Resvg } from '@resvg/resvg-wasm';
import rendererCode from '@resvg/resvg-wasm/index_bg.wasm?url&inline';
import boldFont from 'dejavu-fonts-ttf/ttf/DejaVuSans-Bold.ttf?url&inline';
import plainFont from 'dejavu-fonts-ttf/ttf/DejaVuSans.ttf?url&inline';
import { parseHTML } from 'linkedom';
import { InputError, messageOf } from '../errors';
import { TEXT_EXPORTS } from '../interchange/exports/files';
import { htmlReport } from '../interchange/exports/html';
import { methodsOf } from '../interchange/exports/methods';
import { figuresOf } from '../interchange/figures/figures';
import { figureSvg, PNG_SCALE } from '../interchange/figures/svg';
import { matrixFragment } from '../interchange/links';
import type { Report } from '../metrics/report';
import type { Result } from '../run/result';
import { DEFAULT_PORT } from './environment';

const bytesAt = async (address: string): Promise<Uint8Array<ArrayBuffer>> =>
  new Uint8Array(await (await fetch(address)).arrayBuffer());

export async function writeExports(folder: string, result: Result, report: Report): Promise<void> {
  const refuse = (error: unknown): never => {
    throw new InputError(
      `${folder}: the files cannot be written here (${messageOf(error)}). Give --export another folder.`,
    );
  };
  const write = (name: string, content: string | Uint8Array): Promise<void> =>
    writeFile(join(folder, name), content).catch(refuse);
  await mkdir(folder, { recursive: true }).catch(refuse);
  for (const [name, make] of Object.entries(TEXT_EXPORTS)) await write(name, make(result, report));
  await write('link.txt', `http://localhost:${DEFAULT_PORT}/${await matrixFragment(report)}\n`);

  const { document } = parseHTML('<!doctype html><html></html>');
  const drawn = figuresOf(report).map((figure) => ({ name: figure.name, svg: figureSvg(figure, document) }));
  await write(
    'report.html',
    htmlReport(
      report,
      methodsOf(result, report),
      drawn.map(({ svg }) => svg),
    ),
  );
  await initWasm(await bytesAt(rendererCode));
  const font = { fontBuffers: await Promise.all([plainFont, boldFont].map(bytesAt)) };
  for (const { name, svg } of drawn) {
    await write(`${name}.svg`, svg);
    const renderer = new Resvg(svg, { font, fitTo: { mode: 'zoom', value: PNG_SCALE } });
    const image = renderer.render();
    await write(`${name}.png`, image.asPng());
    [image, renderer].forEach((held) => held.free());
  }
}
