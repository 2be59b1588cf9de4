/** Finds out what is at hand, and says at the end which tests were left out for want of it. */
import { spawnSync } from 'node:child_process';
import { existsSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { adapterVariables } from './adapter';
import { findChromium, findFirefox, findGeckodriver, hasWebKit } from './browser/browsers';
import { LLAMA_SERVER } from './llama-server';
import { PYTHON } from './parquet';
import { REFERENCE, scratch } from './paths';

async function reachesHub() {
  const config = `${process.env.HF_ENDPOINT ?? 'https://huggingface.co'}/HuggingFaceTB/SmolLM2-135M/resolve/main/config.json`;
  return fetch(config, { method: 'HEAD', signal: AbortSignal.timeout(30_000) }).then(
    ({ ok }) => ok,
    () => false,
  );
}

export default async function setup({ provide }) {
  const folder = (process.env.EBBLINE_SCRATCH = scratch());
  const adapter = adapterVariables();
  Object.assign(process.env, adapter);
  provide('absent', {
    adapter: !adapter && "Chromium's software adapter was not found (to use a GPU, set GPU_FLAGS)",
    browser: !findChromium() && 'no Chromium was found (put it on PATH, or name it in CHROMIUM)',
    firefox:
      (!findFirefox() && 'no Firefox was found (put it on PATH, or name it in FIREFOX)') ||
      (!findGeckodriver() && 'no geckodriver was found (put it on PATH, or name it in GECKODRIVER)'),
    webkit: !hasWebKit() && 'no WebKit was found (.ci/run names its Debian packages)',
    registry:
      spawnSync('npm view valibot name', { shell: true, timeout: 30_000 }).status !== 0 &&
      'no npm registry can be reached',
    hub: !(await reachesHub()) && 'the Hugging Face Hub cannot be reached',
    pyarrow:
      spawnSync(PYTHON, ['-c', 'import pyarrow']).status !== 0 &&
      'no Python with pyarrow was found (name one in PYTHON)',
    latex: spawnSync('kpsewhich', ['booktabs.sty']).status !== 0 && 'no LaTeX with booktabs was found',
    llama:
      spawnSync(LLAMA_SERVER, ['--version']).status !== 0 &&
      'no llama-server was found (put it on PATH, or name it in LLAMA_SERVER)',
    templates:
      !existsSync(process.env.CHAT_TEMPLATES ?? '') &&
      'the chat templates of the trl package were not found (name their folder in CHAT_TEMPLATES)',
    shared: !existsSync(REFERENCE) && 'the reference data is not at ../shared',
  });

  return () => {
    const leftOut = join(folder, 'left-out');
    if (existsSync(leftOut)) console.log(`\nThese tests were left out:\n${readFileSync(leftOut, 'utf8')}`);
    rmSync(folder, { recursive: true, force: true });
  };
}
