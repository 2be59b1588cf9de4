/**
 * This folder stores things between runs, on disk or in IndexedDB: responses, downloads, encodings and results.
 * A response's key has two halves, the model and the request, so that a request is hashed once for all stages.
 */
import * as v from 'valibot';
import { sha256 } from '../common/hash';
import { ENGINE_SEMANTICS, type Device, type DeviceKind, type Images, type Precision } from '../requests/engine';
import type { Request, Response } from '../requests/requests';
import type { Speed } from '../requests/speed';

export interface StoredResponse {
  response: Response;
  /** The device is recorded for provenance, and is no part of the key. */
  device: Device;
}

export const DistanceSchema = v.object({
  total: v.number(),
  byLayer: v.array(v.object({ name: v.string(), distance: v.number() })),
  /** Rows of the embedding and the head that only one of the two stages has. They are no part of the distance. */
  tokensLeftOut: v.optional(v.number()),
});

export interface StoredDistance {
  distance: v.InferOutput<typeof DistanceSchema>;
  /** A checksum of the values that differ from the first stage's. It is made once another stage lies about as far. */
  checksum?: number;
}

export interface StoredSpeed {
  speed: Speed;
  /** What real runs took, as multiples of what `speed` predicted, by the kind of work. */
  paces: Record<string, number>;
}

export interface ResponseStore extends Pick<Images, 'getEncoding' | 'putEncoding'> {
  get(model: string, requests: readonly string[]): Promise<(StoredResponse | undefined)[]>;
  put(model: string, responses: ReadonlyMap<string, StoredResponse>): Promise<void>;
  /** Distances are stored with the responses, so that a finished study needs no weights. */
  getDistance(key: string): Promise<StoredDistance | undefined>;
  putDistance(key: string, distance: StoredDistance): Promise<void>;
  getSpeed(key: string): Promise<StoredSpeed | undefined>;
  putSpeed(key: string, speed: StoredSpeed): Promise<void>;
  /** A machine's devices, the fastest first. It is stored apart from their speeds, since those are found only by starting each. */
  getRanking(key: string): Promise<DeviceKind[] | undefined>;
  putRanking(key: string, devices: readonly DeviceKind[]): Promise<void>;
}

/** `fingerprint` is the stage's: a hash of its tensors, configs, tokenizer files, adapters and merges. */
export function modelKey(fingerprint: string, precision: Precision): Promise<string> {
  return sha256(JSON.stringify([ENGINE_SEMANTICS, fingerprint, precision]));
}

export function distanceKey(firstWeights: string, weights: string): Promise<string> {
  return sha256(JSON.stringify([ENGINE_SEMANTICS, firstWeights, weights]));
}

/** Some tokenizers once split a text wrongly at such a numeral, so what was stored for it then must not be found. */
const OTHER_NUMERAL = /[^\P{N}0-9]/u;

export function requestKey(request: Request): Promise<string> {
  const text = JSON.stringify(Object.entries(request).sort(([a], [b]) => (a < b ? -1 : 1)));
  return sha256(OTHER_NUMERAL.test(text) ? `${text} numerals` : text);
}
