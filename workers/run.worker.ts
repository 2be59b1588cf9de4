import { expose } from 'comlink';
import { Backend } from '../src/worker/api';

expose(
  new Backend(
    () => new Worker(new URL('./engine.worker.ts', import.meta.url), { type: 'module' }),
    () => new Worker(new URL('./measure.worker.ts', import.meta.url), { type: 'module' }),
  ),
);
