import { expose } from 'comlink';
import { EngineHost } from '../src/ui/backend/engine-host';

expose(new EngineHost());
