/**
 * Raw responses are all that is stored of model work. A response's key has two halves, so that a request is hashed
 * once for all stages: what decides the model's behaviour, and the whole request.
 */
import { sha256 } from '../hash';
import { ENGINE_SEMANTICS, type Device, type Precision } from '../requests/engine';
import type { Request, Response } from '../requests/requests';

export interface StoredResponse {
  response: Response;
  /** Provenance only: it is no part of the key. */
  device: Device;
}

export interface ResponseStore {
  get(model: string, requests: readonly string[]): Promise<(StoredResponse | undefined)[]>;
  put(model: string, responses: ReadonlyMap<string, StoredResponse>): Promise<void>;
}

/** `fingerprint` is the checkpoint's: a hash of its tensors, config and tokenizer files. */
export function modelKey(fingerprint: string, precision: Precision): Promise<string> {
  return sha256(JSON.stringify([ENGINE_SEMANTICS, fingerprint, precision]));
}

export function requestKey(request: Request): Promise<string> {
  return sha256(JSON.stringify(request, Object.keys(request).sort()));
}
