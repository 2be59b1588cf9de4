import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { itemScores } from '../../src/run/scores';
import { drop, launch, openPage, runToEnd } from '../support/chromium';
import { serve } from '../support/command';
import { assertExportParity, EXPORT_STUDY, exportPath, EXPORTS } from '../support/exports';
import { describeWith } from '../support/needs';
import { FIXTURES, ROOT } from '../support/paths';
import { readJson, tinyStudy, write } from '../support/studies';
import { staticHost } from '../support/web';

/** Lists every address that the page and its workers ask for, and lets none leave the page's own server. */
async function open(server, path = '') {
  const context = await launch({ webgpu: true });
  onTestFinished(async () => void (await Promise.all([context.close(), server.close()])));
  const asked: string[] = [];
  await context.route('**', (route) => {
    asked.push(route.request().url());
    return asked.at(-1).startsWith(server.url) ? route.continue() : route.abort();
  });
  return { page: await openPage(context, server.url + path), asked };
}

const devicesOf = ({ provenance }) => provenance.stages.flatMap(({ devices }) => devices.map(({ kind }) => kind));
const assetsIn = (asked: string[], pattern: RegExp) => [...new Set(asked.filter((url) => pattern.test(url)))];

describeWith(['browser'], 'ONNX exports in Chromium against onnxruntime in Python', () => {
  test('a served study matches on WASM, with one onnxruntime and nothing from elsewhere', async () => {
    const server = await serve([EXPORT_STUDY]);
    const { page, asked } = await open(server);
    const result = await runToEnd(page);
    assertExportParity(itemScores(result));
    expect(devicesOf(result)).toEqual(['wasm', 'wasm']);
    expect(asked.filter((url) => !url.startsWith(server.url))).toEqual([]);
    expect(assetsIn(asked, /transformers/)).not.toEqual([]);
    expect(assetsIn(asked, /\/ort\./)).toEqual([expect.stringContaining('ort.wasm')]);
    expect(assetsIn(asked, /\.wasm$/)).toHaveLength(1);
  });

  test('dropped on a static host, the 4-bit export matches on WebGPU, and the int8 one goes to WASM', async () => {
    const { page } = await open(await staticHost(ROOT), '/dist/?device=webgpu');
    const study = readJson(EXPORT_STUDY);
    await drop(
      page,
      write('study.json', { ...study, stages: study.stages.toReversed() }),
      ...EXPORTS.map(exportPath),
      join(FIXTURES, 'rows'),
    );
    const result = await runToEnd(page);
    assertExportParity(itemScores(result).toReversed());
    expect(devicesOf(result)).toEqual(['webgpu', 'wasm']);
    expect(result.provenance.notices).toEqual([expect.stringContaining('it has no kernels for an int8 export')]);
  });

  test('a study of safetensors on WASM loads neither transformers.js nor onnxruntime', async () => {
    const study = tinyStudy();
    const { page, asked } = await open(await serve([write('s.json', { ...study, stages: study.stages.slice(0, 1) })]));
    await runToEnd(page);
    expect(assetsIn(asked, /run\.worker/)).not.toEqual([]);
    expect(assetsIn(asked, /transformers|\/ort[.-]/)).toEqual([]);
  });
});
