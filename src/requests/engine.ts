/** The boundary of all model work. An engine holds one checkpoint on one device; it knows no tasks and no scores. */
import * as v from 'valibot';
import type { Request, Response } from './requests';

/** This is part of every response's key. Raise it if a change alters some response by more than its precision's rounding. */
export const ENGINE_SEMANTICS = 1;

export type Precision = 'f32' | 'q8' | 'q4';

export const DeviceSchema = v.object({
  kind: v.picklist(['webgpu', 'wasm', 'native', 'server']),
  /** The GPU's name, or the number of threads, or a server's host. */
  detail: v.string(),
  /** The library that ran the model, with its version. */
  runtime: v.string(),
});

export type Device = v.InferOutput<typeof DeviceSchema>;
/** The devices of this machine. */
export type DeviceKind = Exclude<Device['kind'], 'server'>;

export const DEVICE_NAMES: Record<Device['kind'], string> = {
  webgpu: 'WebGPU',
  wasm: 'WASM',
  native: 'the native CPU runtime',
  server: 'a server',
};

export function describeDevice({ kind, detail }: Device): string {
  return `${DEVICE_NAMES[kind]} (${detail})`;
}

/** The result of one forward pass. */
export interface Step {
  /** The requests that it finished, by their position in the list given. */
  finished: { index: number; response: Response }[];
  /** The share of the list's work that is done, from 0 to 1. */
  share: number;
  /** The weights may not have been exactly those of the fingerprint, so the responses serve this run alone. */
  isUnsure?: boolean;
}

/** If it rejects, the work stops there. */
export type OnStep = (step: Step) => Promise<void>;

/** What an engine needs for requests with images. */
export interface Images {
  /** The file that a request's `image` stands for. */
  read(image: string): Promise<Uint8Array<ArrayBuffer>>;
  /** That file's hash, with which a later stage finds the stored encoding without reading the file. */
  sha256(image: string): Promise<string>;
  /** A vision tower's output, under a key that the engine makes. */
  getEncoding(key: string): Promise<Float32Array<ArrayBuffer> | undefined>;
  putEncoding(key: string, encoding: Float32Array<ArrayBuffer>): Promise<void>;
}

export type DraftedRequest = Request & {
  /** Another model's reply to it. An engine that checks a draft gives the same response as without one, but sooner. */
  draft?: Extract<Response, { kind: 'generation' }>;
};

export interface Engine {
  readonly device: Device;
  /** Answers every request, in any order. */
  answer(requests: readonly DraftedRequest[], onStep: OnStep, images?: Images): Promise<void>;
  close(): Promise<void>;
}
