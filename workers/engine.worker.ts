import { expose } from 'comlink';
import { EngineHost } from '../src/ui/backend/engine-host';
import { startHelper } from './start-helper';

expose(new EngineHost(startHelper));
