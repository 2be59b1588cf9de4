import { expose } from 'comlink';
import { InstrumentHost } from '../src/ui/backend/instrument-host';

const newHelper = (): Worker => new Worker(new URL('./kernel.worker.ts', import.meta.url), { type: 'module' });

expose(new InstrumentHost((order) => newHelper().postMessage(order)));
