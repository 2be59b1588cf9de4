import { expose } from 'comlink';
import { WorkerApi } from '../src/worker/api';

expose(
  new WorkerApi(
    () => new Worker(new URL('./engine.worker.ts', import.meta.url), { type: 'module' }),
    () => new Worker(new URL('./measure.worker.ts', import.meta.url), { type: 'module' }),
  ),
);
