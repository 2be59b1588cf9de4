/** The test of this device. It outlasts its page, so that leaving and coming back starts no second one. */
import { proxy } from 'comlink';
import { messageOf } from '../../common/errors';
import type { DeviceKind } from '../../requests/engine';
import { api } from './worker.svelte';

class DeviceTest {
  isRunning = $state(false);
  testing = $state<DeviceKind>('wasm');
  report = $state<string>();
  failure = $state<string>();

  async start(): Promise<void> {
    [this.isRunning, this.report, this.failure] = [true, undefined, undefined];
    const onTesting = proxy((kind: DeviceKind) => void (this.testing = kind));
    await api.testDevice(onTesting).then(
      (report) => (this.report = report),
      (error: unknown) => (this.failure = `The test was cut short: ${messageOf(error).replace(/\.$/, '')}.`),
    );
    this.isRunning = false;
  }
}

export const deviceTest = new DeviceTest();
