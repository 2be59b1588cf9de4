import { expose } from 'comlink';
import { ProfilerHost } from '../src/worker/engine/profiler-host';
import { startHelper } from './start-helper';

expose(new ProfilerHost(startHelper));
