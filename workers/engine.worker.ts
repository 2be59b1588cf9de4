import { expose } from 'comlink';
import { EngineHost } from '../src/ui/backend/engine-host';

const newHelper = (): Worker => new Worker(new URL('./kernel.worker.ts', import.meta.url), { type: 'module' });

expose(new EngineHost((order) => newHelper().postMessage(order)));
