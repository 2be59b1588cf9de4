import { chmodSync } from 'node:fs';
import { svelte } from '@sveltejs/vite-plugin-svelte';
import { defineConfig, type Plugin, type UserConfig } from 'vite';
import { ISOLATION_HEADERS } from './src/cli/server/isolation.ts';

const executable: Plugin = { name: 'executable', closeBundle: (): void => chmodSync('lib/cli.js', 0o755) };

const commandLine: UserConfig = {
  plugins: [executable],
  publicDir: false,
  ssr: { noExternal: true, external: ['onnxruntime-node', 'onnxruntime-web'] },
  build: { outDir: 'lib', target: 'node20', rolldownOptions: { input: { cli: 'src/cli/main.ts' } } },
};

const page: UserConfig = {
  base: './',
  plugins: [svelte({ configFile: false })],
  worker: { format: 'es' },
  server: { headers: ISOLATION_HEADERS },
  preview: { headers: ISOLATION_HEADERS },
};

export default defineConfig(({ isSsrBuild }) => (isSsrBuild ? commandLine : page));
