/** What a device can hold. Each figure is an upper bound, so that nothing is refused that could run. */
export interface Capacity {
  bytes: number;
  /** The size of the largest buffer, where the device has such a limit. */
  bufferBytes?: number;
}

export const WASM_BYTES = 2 ** 32;
