import { expose } from 'comlink';
import { EngineHost } from '../src/worker/engine/engine-host';
import { startHelper } from './start-helper';

expose(new EngineHost(startHelper));
