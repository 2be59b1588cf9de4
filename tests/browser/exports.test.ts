import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { itemScores } from '../../src/result/scores';
import { drop, launchWatched, openPage, runToEnd } from '../support/browser/chromium';
import { serve } from '../support/command';
import { assertExportParity, EXPORT_STUDY, exportPath, EXPORTS } from '../support/models/exports';
import { describeWith } from '../support/needs';
import { FIXTURES, ROOT } from '../support/paths';
import { readJson, tinyStudy, write } from '../support/studies';
import { staticHost } from '../support/web';

/** `asked` ends the visit. It fails if the page or its workers asked another server for anything. */
async function open(server, path = '') {
  const { context, requests } = await launchWatched({ webgpu: true });
  onTestFinished(async () => void (await Promise.all([context.close(), server.close()])));
  async function asked() {
    const all = await requests();
    expect(all.filter((url) => !url.startsWith(server.url))).toEqual([]);
    return (pattern: RegExp) => all.filter((url) => pattern.test(url));
  }
  return { page: await openPage(context, server.url + path), asked };
}

const devicesOf = ({ provenance }) => provenance.stages.flatMap(({ devices }) => devices.map(({ kind }) => kind));

describeWith(['browser'], 'ONNX exports in Chromium against onnxruntime in Python', () => {
  test('a served study matches on WASM, with one onnxruntime and nothing from elsewhere', async () => {
    const server = await serve([EXPORT_STUDY]);
    const { page, asked } = await open(server);
    const result = await runToEnd(page);
    assertExportParity(itemScores(result));
    expect(devicesOf(result)).toEqual(['wasm', 'wasm']);
    const assets = await asked();
    expect(assets(/transformers/)).not.toEqual([]);
    expect(assets(/\/ort\./)).toEqual([expect.stringContaining('ort.wasm')]);
    expect(assets(/\.wasm$/)).toHaveLength(1);
  });

  test('dropped on a static host, the 4-bit export matches on WebGPU, and the int8 one goes to WASM', async () => {
    const { page, asked } = await open(await staticHost(ROOT), '/dist/?device=webgpu');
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
    expect((await asked())(/\.(wasm|gzip)$/)).toHaveLength(2);
  });

  test('a study of safetensors on WASM loads neither transformers.js nor onnxruntime', async () => {
    const study = tinyStudy();
    const { page, asked } = await open(await serve([write('s.json', { ...study, stages: study.stages.slice(0, 1) })]));
    await runToEnd(page);
    const assets = await asked();
    expect(assets(/run\.worker/)).not.toEqual([]);
    expect(assets(/transformers|\/ort[.-]/)).toEqual([]);
  });
});
