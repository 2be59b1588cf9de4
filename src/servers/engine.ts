/** An engine whose model is on a server. It sends requests side by side, and hands on only what the same weights answered. */
import pMap from 'p-map';
import { InputError } from '../common/errors';
import { withSystemAsUser } from '../requests/chat';
import type { Device, Engine, Images, OnStep } from '../requests/engine';
import type { Request, Response } from '../requests/requests';
import type { Api } from './api';
import { Refusal } from './client';
import { replyOf } from './generation';
import { likelihoodOf, type Scoring } from './likelihoods';
import type { Opening } from './opening';
import type { SpecialTokens } from './special-tokens';

export interface Connection {
  api: Api;
  specials: SpecialTokens;
  device: Device;
  scoring?: Scoring;
  atOnce: number;
  takesSystem: boolean;
  /** Undefined unless the chat template opens a thought. */
  openingWith(isThinking: boolean): Opening | undefined;
  /** How the probes' answers compare with those that the fingerprint was made of. */
  checkWeights(): Promise<'same' | 'near' | 'other'>;
}

/** The weights are checked after each round, which has this many requests for each that is sent at once. */
const ROUND = 12;
/** If so many requests in a round are all refused, the cause is not in the items. */
const MANY_REFUSALS = 8;
const BASE64_CHUNK = 0x8000;

function dataUrl(bytes: Uint8Array): string {
  let binary = '';
  for (let at = 0; at < bytes.length; at += BASE64_CHUNK)
    binary += String.fromCharCode(...bytes.subarray(at, at + BASE64_CHUNK));
  const format = binary.startsWith('\x89PNG') ? 'png' : binary.startsWith('RIFF') ? 'webp' : 'jpeg';
  return `data:image/${format};base64,${btoa(binary)}`;
}

export function serverEngine(connection: Connection): Engine {
  const { api, specials, device, scoring, atOnce, takesSystem } = connection;
  let wasSame = true;

  function asTaken<T extends Request>(request: T): T {
    const chat = 'chat' in request ? request.chat : undefined;
    if (takesSystem || chat?.messages[0]?.role !== 'system') return request;
    return { ...request, chat: { ...chat, messages: withSystemAsUser(chat.messages) } };
  }

  async function respond(request: Request, images?: Images): Promise<Response> {
    if (request.kind === 'embedding') throw new InputError('a server gives no vectors. Turn "similarity" off.');
    if (request.kind !== 'generation') return likelihoodOf(api, scoring!, asTaken(request));
    const { chat, context, image } = request;
    const opening = chat ? connection.openingWith(chat.enableThinking === true) : { prompt: context };
    return replyOf(api, specials, asTaken(request), opening, image && dataUrl(await images!.read(image)));
  }

  function failure(error: unknown): Response {
    if (error instanceof Refusal) return { kind: 'failure', reason: error.message };
    throw error;
  }

  async function answer(requests: readonly Request[], onStep: OnStep, images?: Images): Promise<void> {
    let done = 0;
    for (let start = 0; start < requests.length; start += ROUND * atOnce) {
      const one = async (request: Request): Promise<Response> => {
        const response = await respond(request, images).catch(failure);
        await onStep({ finished: [], share: ++done / requests.length });
        return response;
      };
      const responses = await pMap(requests.slice(start, start + ROUND * atOnce), one, { concurrency: atOnce });
      // Requests that run side by side share the server's context, so one that was refused may fit alone.
      for (const [place, { kind }] of responses.entries())
        if (kind === 'failure') responses[place] = await respond(requests[start + place]!, images).catch(failure);
      const weights = await connection.checkWeights();
      if (weights === 'other') {
        throw new InputError(
          `${api.client.endpoint} now holds other weights as "${api.model}" than when the run began. Run it again.`,
        );
      }
      const reasons = responses.flatMap((response) => (response.kind === 'failure' ? response.reason : []));
      if (reasons.length >= MANY_REFUSALS && reasons.length === requests.length) throw new InputError(reasons[0]!);
      const finished = responses.map((response, place) => ({ index: start + place, response }));
      // A small change of weights looks like a busy server's rounding, so only an exact match on both sides is trusted.
      const isUnsure = !wasSame || weights !== 'same';
      wasSame = weights === 'same';
      await onStep({ finished, share: done / requests.length, isUnsure });
    }
  }

  return { device, answer, close: () => Promise.resolve() };
}
