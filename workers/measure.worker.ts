import { expose } from 'comlink';
import { InstrumentHost } from '../src/worker/engine/instrument-host';
import { startHelper } from './start-helper';

expose(new InstrumentHost(startHelper));
