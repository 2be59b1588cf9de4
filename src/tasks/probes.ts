/** The requests behind task similarity, and the mean vectors that their responses give. */
import type { Item } from '../benchmarks/benchmark';
import { SIMILARITY_KINDS, type SimilarityKind, type TaskVectors } from '../metrics/similarity';
import { mean } from '../common/numbers';
import type { Request, Response } from '../requests/requests';
import { requestKey } from '../store/responses';

/** At most so many items are probed, evenly spaced. That is enough for a steady mean. */
const MOST_ITEMS = 200;

export interface Probes {
  requests: Map<string, Request>;
  /** For each kind of similarity, the keys of its requests. */
  keys: Record<SimilarityKind, string[]>;
}

export function answerOf({ target }: Item): string | undefined {
  if (target.kind === 'choice') return target.choices[target.gold];
  return target.kind === 'caption' ? target.captions[0] : 'answers' in target ? target.answers[0] : undefined;
}

function probeOf(item: Item, kind: SimilarityKind): Request | undefined {
  const [request] = item.requests;
  if (!request || !('context' in request)) return undefined;
  if (kind === 'image') return 'image' in request ? { kind: 'embedding', text: '', image: request.image } : undefined;
  return { kind: 'embedding', text: kind === 'answer' ? (answerOf(item) ?? '') : request.context };
}

export async function probesOf(items: readonly Item[]): Promise<Probes> {
  const step = Math.ceil(items.length / MOST_ITEMS);
  const probes: Probes = { requests: new Map(), keys: { image: [], instruction: [], answer: [] } };
  for (const kind of SIMILARITY_KINDS) {
    for (const request of items.flatMap((item, position) => (position % step === 0 && probeOf(item, kind)) || [])) {
      const key = await requestKey(request);
      probes.requests.set(key, request);
      probes.keys[kind].push(key);
    }
  }
  return probes;
}

export function meanVector(responses: readonly Response[]): number[] | undefined {
  const vectors = responses.flatMap((response) => (response.kind === 'embedding' ? [response.vector] : []));
  return vectors[0]?.map((_, index) => Number(mean(vectors.map((vector) => vector[index]!)).toPrecision(7)));
}

/** Returns null until all responses are there. */
export function vectorsOf({ keys }: Probes, responseTo: (key: string) => Response | undefined): TaskVectors | null {
  if (!Object.values(keys).flat().every(responseTo)) return null;
  const means = SIMILARITY_KINDS.flatMap((kind) => {
    const centre = meanVector(keys[kind].map((key) => responseTo(key)!));
    return centre ? [[kind, centre] as const] : [];
  });
  return means.length > 0 ? Object.fromEntries(means) : null;
}
