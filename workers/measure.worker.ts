import { expose } from 'comlink';
import { InstrumentHost } from '../src/ui/backend/instrument-host';
import { startHelper } from './start-helper';

expose(new InstrumentHost(startHelper));
