import { chmodSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { svelte } from '@sveltejs/vite-plugin-svelte';
import { defineConfig, type Plugin, type UserConfig } from 'vite';
import { gpuRuntime } from './tools/vite/gpu-runtime-plugin.ts';
import { kernels } from './tools/vite/kernels-plugin.ts';
import { lessons } from './tools/vite/lessons-plugin.ts';
import { licenses } from './tools/vite/licenses-plugin.ts';
import { site } from './tools/vite/site-plugin.ts';
import { ISOLATION_HEADERS } from './src/site/headers.ts';

const executable: Plugin = { name: 'executable', closeBundle: (): void => chmodSync('lib/cli.js', 0o755) };

const TRANSFORMERS = '@huggingface/transformers';
const NO_RUNTIME = '\0no-runtime';

/**
 * transformers.js runs on the onnxruntime that the engine lends it. So both builds take its web bundle, which needs
 * neither sharp nor onnxruntime-node, and leave out the onnxruntime that it imports.
 */
const lentRuntime = (): Plugin => ({
  name: 'lent-runtime',
  enforce: 'pre',
  resolveId(id, importer): string | undefined {
    if (id === TRANSFORMERS) return fileURLToPath(new URL('transformers.web.js', import.meta.resolve(TRANSFORMERS)));
    return id === 'onnxruntime-web/webgpu' && importer?.includes(TRANSFORMERS) ? NO_RUNTIME : undefined;
  },
  load: (id) => (id === NO_RUNTIME ? 'export {};' : undefined),
});

/** A user has no use for the bundler's timings, or for word that what one thread loads on demand another loads at once. */
const checks = { bundlerTimings: false, ineffectiveDynamicImport: false };

/** These do nothing on import, but do not say so. A first visit would load them where nothing of theirs is used. */
const treeshake = {
  moduleSideEffects: [{ test: /node_modules[\\/]@huggingface[\\/](hub|jinja|blake3-jit)[\\/]/, sideEffects: false }],
};

/** What a first visit loads is one chunk, since that compresses better than the pieces that later pages share with it. */
const codeSplitting = { groups: [{ name: 'page', tags: ['$initial' as const] }] };

const { collect, write } = licenses();

const commandLine: UserConfig = {
  plugins: [kernels(), executable, lentRuntime(), collect(), write],
  publicDir: false,
  ssr: { noExternal: true, external: ['onnxruntime-node', 'onnxruntime-web'] },
  build: {
    outDir: 'lib',
    // Every chunk then finds the built page at ../dist.
    assetsDir: '',
    target: 'node20',
    rolldownOptions: {
      checks,
      input: { cli: 'src/cli/main.ts', index: 'src/library.ts', node: 'src/library-node.ts' },
    },
  },
};

/** A service worker's scope is its folder, and a browser looks for its updates under the same name. */
const workerFileName = ({ name }: { name: string }): string =>
  name === 'service.worker' ? 'service-worker.js' : 'assets/[name]-[hash].js';

const page: UserConfig = {
  base: './',
  // Its build for browsers carries polyfills that none of ours needs.
  resolve: { alias: [{ find: /^json5$/, replacement: 'json5/lib/index.js' }] },
  plugins: [kernels(), gpuRuntime(), svelte({ configFile: false }), lessons(), site(), collect(), write],
  worker: {
    format: 'es',
    plugins: () => [lentRuntime(), lessons(), collect()],
    rolldownOptions: { checks, output: { entryFileNames: workerFileName } },
  },
  // A lesson's reports are one chunk, which is fetched only when that lesson opens.
  build: { chunkSizeWarningLimit: 700, rolldownOptions: { checks, treeshake, output: { codeSplitting } } },
  // Without the content security policy, which bars the styles that Vite injects.
  server: { headers: ISOLATION_HEADERS },
};

export default defineConfig(({ isSsrBuild }) => (isSsrBuild ? commandLine : page));
