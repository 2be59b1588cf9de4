import { mount } from 'svelte';
import { isControlled, takeControl } from '../site/control';
import App from './App.svelte';
import SiteWatch from './SiteWatch.svelte';
import './theme.css';
import { Workbench } from './workbench.svelte';

void takeControl().then(() => {
  const bench = new Workbench(new Worker(new URL('../../workers/run.worker.ts', import.meta.url), { type: 'module' }));
  if (isControlled()) mount(SiteWatch, { target: document.body, props: { bench } });
  mount(App, { target: document.body, props: { bench } });
  return bench.start();
});
