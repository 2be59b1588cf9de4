import { expose } from 'comlink';
import { browserRuntime } from '../src/engine/runtime/browser';
import { newProfiler } from '../src/run/timing/profiler';
import { startHelper } from './start-helper';

expose(newProfiler((kind) => browserRuntime(kind, startHelper)));
