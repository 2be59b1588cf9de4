import { mount } from 'svelte';
import App from './App.svelte';
import './theme.css';
import { Workbench } from './workbench.svelte';

const bench = new Workbench(new Worker(new URL('../../workers/run.worker.ts', import.meta.url), { type: 'module' }));
mount(App, { target: document.body, props: { bench } });
void bench.start();
