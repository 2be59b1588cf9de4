/** Collects a GPU's errors. WebGPU throws none: a buffer that could not be allocated just reads as zeros. */
import { crash } from '../faults';

export class GpuWatch {
  device?: GPUDevice;
  /** Rejects when a device is lost, after which onnxruntime may never answer. */
  private readonly lost: Promise<never>;
  private onLost!: (error: Error) => void;
  private fault?: Error;
  private allocations: Promise<unknown> = Promise.resolve();

  constructor() {
    this.lost = new Promise((_, reject) => (this.onLost = reject));
    this.lost.catch(() => undefined);
  }

  watch(device: GPUDevice): GPUDevice {
    device.addEventListener('uncapturederror', ({ error }) => this.record(error));
    void device.lost.then(({ reason, message }) => {
      // onnxruntime destroys its device along with its last session.
      if (reason !== 'destroyed') this.onLost((this.fault ??= crash(`the GPU was lost: ${message}`)));
    });

    // A browser may send "uncapturederror" late or never. An error scope can be awaited.
    const createBuffer = device.createBuffer.bind(device);
    device.createBuffer = (descriptor): GPUBuffer => {
      const filters = ['out-of-memory', 'validation'] as const;
      for (const filter of filters) device.pushErrorScope(filter);
      try {
        return createBuffer(descriptor);
      } finally {
        const errors = filters.map(() => device.popErrorScope().then((error) => error && this.record(error)));
        this.allocations = Promise.allSettled([this.allocations, ...errors]).then(() => undefined);
      }
    };
    return (this.device = device);
  }

  /** Rejects with the first fault, because later ones are mostly its effects. */
  async check(): Promise<void> {
    await this.allocations;
    if (this.fault) throw this.fault;
  }

  /** What onnxruntime throws on a GPU is mostly the effect of a fault that only the device reports. */
  guard<T>(work: Promise<T>): Promise<T> {
    const explained = work.catch((error: unknown) => this.check().then(() => Promise.reject(error)));
    return Promise.race([explained, this.lost]);
  }

  private record(error: GPUError): void {
    const isMemory = error instanceof GPUOutOfMemoryError;
    this.fault ??= new Error(isMemory ? `the GPU is out of memory: ${error.message}` : error.message);
  }
}
