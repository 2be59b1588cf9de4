/** `ebbline bench` */
import { availableParallelism, cpus, machine, totalmem, type } from 'node:os';
import { count, size } from '../common/words';
import { nodeRuntime } from '../engine/runtime/runtime-node';
import { DEVICE_NAMES, type DeviceKind } from '../requests/engine';
import { describeReport, jsonOfReport, testBackends } from '../run/timing/device-test';
import { newProfiler } from '../run/timing/profiler';
import { ranked } from '../run/timing/ranking';
import { openResponseFolder } from '../store/responses-node';
import { CPU_DEVICES, machineKey } from './node-platform';
import { print } from './output';
import { ProgressBar } from './progress-bar';

const EXIT_FAILED = 2;

function describeMachine(): string {
  const hardware = [
    cpus()[0]?.model.trim() ?? 'unknown processor',
    count(availableParallelism(), 'core'),
    size(totalmem()),
  ];
  return [...hardware, `${type()} ${machine()}`, `Node ${process.versions.node}`].join(', ');
}

export async function benchCommand(
  { cache, json }: { cache: string; json?: boolean },
  profiler = newProfiler(nodeRuntime),
): Promise<void> {
  const [store, bar] = [await openResponseFolder(cache), new ProgressBar(process.stderr)];
  // These lines stay, so that they name the backend if its driver ends the process.
  const onTesting = (kind: DeviceKind): void => bar.say(`Testing ${DEVICE_NAMES[kind]}…`);
  const { backends, speeds } = await testBackends([...CPU_DEVICES, 'webgpu'], profiler, store, onTesting);
  const ranking = ranked(CPU_DEVICES, speeds);
  await store.putRanking(await machineKey(), ranking);
  const report = { machine: describeMachine(), backends, chosen: ranking[0]! };
  bar.say('');
  await print(`${json ? JSON.stringify(jsonOfReport(report)) : describeReport(report)}\n`);
  if (backends.some(({ outcome }) => outcome === 'failed')) process.exitCode = EXIT_FAILED;
}
