/** What a task's requests ask of any model: measured in characters once, and turned into tokens for each stage. */
import type { Item } from '../../benchmarks/benchmark';
import { mean, sum } from '../../common/numbers';
import { commonPrefixLength } from '../../common/prefix';
import { imageIn, isSplit, type Request } from '../../requests/requests';
import type { PreparedTask } from '../../tasks/tasks';

/** What the usual processor settings make of a photograph. */
const TILES_OF_SPLIT_IMAGE = 13;
/** Most long answers end at a stop string, well before their cap. */
const SHARE_OF_CAP = 0.5;
/** A short answer, in lengths of its reference. */
const WORDINESS = 2;
const EMBEDDED_TOKENS = 128;
const SAMPLED = { items: 24, characters: 600 };

/** An item, or one request for task similarity. Lengths are in characters. */
export interface Piece {
  keys: string[];
  requests: Request[];
  /** Pieces of one stem share their shots or their image within a batch. */
  stem: string;
  stemLength: number;
  /** For each request: the part of its context that no other request has. */
  ownLengths: number[];
  /** Of the right answer, where the model's will be as short. */
  answerLength?: number;
  image?: { name: string; tiles: number };
}

export interface Workload {
  tokens: number;
  /** Each token with each that it attends to. */
  pairs: number;
  predictions: number;
  generated: number;
  longestAnswer: number;
}

export interface Tokenising {
  tokensACharacter: number;
  tileTokens: number;
}

const contextOf = (request: Request): string => ('context' in request ? request.context : '');

function imageOf([request]: readonly Request[]): Piece['image'] {
  const image = request && imageIn(request);
  if (!image) return undefined;
  return isSplit(request) ? { name: `split ${image}`, tiles: TILES_OF_SPLIT_IMAGE } : { name: image, tiles: 1 };
}

function shortAnswerLength({ target, requests: [request] }: Item): number | undefined {
  if (request?.kind !== 'generation') return undefined;
  if (target.kind === 'caption') return mean(target.captions.map(({ length }) => length));
  const isShort = target.kind === 'vqa' || request.stops.includes('\n');
  return isShort && 'answers' in target ? target.answers[0]?.length : undefined;
}

function measure({ items, keys, preambles }: PreparedTask): Piece[] {
  const pieces = items.map((item, position): Piece => {
    const image = imageOf(item.requests);
    return {
      keys: keys[position]!,
      requests: item.requests,
      stem: `${item.preamble} ${image?.name}`,
      stemLength: item.requests.some((request) => 'context' in request) ? preambles[item.preamble]!.length : 0,
      ownLengths: [],
      answerLength: shortAnswerLength(item),
      image,
    };
  });
  // Sorted as an engine packs them, each context shares what it can with the one before it.
  const contexts = pieces
    .flatMap((piece) =>
      piece.requests.map((request, index) => ({ piece, index, text: `${piece.stem} ${contextOf(request)}` })),
    )
    .sort((a, b) => (a.text < b.text ? -1 : Number(a.text > b.text)));
  contexts.forEach(({ piece, index, text }, place) => {
    const shared = commonPrefixLength(contexts[place - 1]?.text ?? '', text);
    piece.ownLengths[index] = text.length - Math.max(shared, piece.stem.length + 1);
  });
  return pieces;
}

const measured = new WeakMap<PreparedTask, Piece[]>();

/** By item. */
export function piecesOf(task: PreparedTask): Piece[] {
  if (!measured.has(task)) measured.set(task, measure(task));
  return measured.get(task)!;
}

export function probePiecesOf({ probes }: PreparedTask): Piece[] {
  return Array.from(probes?.requests ?? [], ([key, request]) => ({
    keys: [key],
    requests: [request],
    stem: '',
    stemLength: 0,
    ownLengths: [0],
    image: imageOf([request]),
  }));
}

/** Enough of a task's text to tell how a tokenizer cuts it. */
export function sampleText({ items, order }: PreparedTask): string {
  const textOf = (request: Request): string =>
    'text' in request ? request.text : request.context + ('continuations' in request ? request.continuations[0] : '');
  return order
    .slice(0, SAMPLED.items)
    .flatMap((item) => items[item]!.requests.slice(0, 1))
    .map((request) => textOf(request).slice(0, SAMPLED.characters))
    .join('');
}

/** Of one batch. A stem is computed once in it. */
export function workloadOf(pieces: readonly Piece[], { tokensACharacter, tileTokens }: Tokenising): Workload {
  const work: Workload = { tokens: 0, pairs: 0, predictions: 0, generated: 0, longestAnswer: 0 };
  const feed = (tokens: number, after: number): void => {
    work.tokens += tokens;
    work.pairs += tokens * (after + tokens / 2);
  };
  const stems = new Set<string>();
  for (const { requests, stem, stemLength, ownLengths, answerLength, image } of pieces) {
    const stemTokens = stemLength * tokensACharacter + (image?.tiles ?? 0) * tileTokens;
    requests.forEach((request, index) => {
      if (request.kind === 'embedding')
        return feed(Math.min(EMBEDDED_TOKENS, request.text.length * tokensACharacter), 0);
      if (request.kind === 'document') {
        const tokens = request.text.length * tokensACharacter;
        // A last window that is short reaches back, so it costs as much as a full one.
        const [windows, width] = [Math.ceil(tokens / request.window), Math.min(tokens, request.window)];
        for (let window = 0; window < windows; window++) feed(width, 0);
        work.predictions += tokens;
        return;
      }
      if (!stems.has(stem)) feed(stemTokens, 0);
      stems.add(stem);
      const [own, depth] = [
        ownLengths[index]! * tokensACharacter,
        stemTokens + request.context.length * tokensACharacter,
      ];
      feed(own, depth - own);
      if (request.kind === 'likelihood') {
        // A continuation's last token is only predicted.
        const fed = request.continuations.map(({ length }) => Math.max(0, length * tokensACharacter - 1));
        for (const tokens of fed) feed(tokens, depth);
        work.predictions += 1 + sum(fed);
        return;
      }
      const answer =
        answerLength === undefined
          ? request.maxTokens * SHARE_OF_CAP
          : Math.min(request.maxTokens, WORDINESS * answerLength * tokensACharacter + 1);
      feed(answer, depth);
      work.predictions += answer;
      work.generated += answer;
      work.longestAnswer = Math.max(work.longestAnswer, Math.min(request.maxTokens, answer / SHARE_OF_CAP));
    });
  }
  return work;
}
