/** Counts the work in a task's requests. It is measured in characters once, and turned into tokens for each stage. */
import type { Item } from '../../benchmarks/benchmark';
import { mean, sum } from '../../common/numbers';
import { commonPrefixLength } from '../../common/prefix';
import type { ImageCosts, ImageForm } from '../../engine/cost/images';
import { imageIn, isSplit, type Request } from '../../requests/requests';
import type { PreparedTask } from '../../tasks/tasks';
import { hasWeights, type OpenStage } from '../stages/source';

/** Most long answers end at a stop string, well before their cap. */
const SHARE_OF_CAP = 0.5;
/** A model's short answer is about this many times as long as the reference. */
const WORDINESS = 2;
const EMBEDDED_TOKENS = 128;
const SAMPLED = { items: 24, characters: 600 };

/** An item, or one request for task similarity. Lengths are in characters. */
export interface WorkItem {
  keys: string[];
  requests: Request[];
  /** Names the shots and the image that open the prompt. Items with the same stem share its KV cache within a batch. */
  stem: string;
  stemLength: number;
  /** For each request: the part of its context that no other request has. */
  ownLengths: number[];
  /** The length of the right answer, if the model's answer will be short too. */
  answerLength?: number;
  image?: { name: string; form: ImageForm };
}

export interface Workload {
  tokens: number;
  /** Pairs of a token and a token that it attends to. */
  pairs: number;
  predictions: number;
  generated: number;
  longestAnswer: number;
}

interface Tokenizing {
  tokensPerCharacter: number;
  images?: ImageCosts;
}

const contextOf = (request: Request): string => ('context' in request ? request.context : '');

function imageOf([request]: readonly Request[]): WorkItem['image'] {
  const image = request && imageIn(request);
  if (!image) return undefined;
  return isSplit(request) ? { name: `split ${image}`, form: 'split' } : { name: image, form: 'whole' };
}

function shortAnswerLength({ target, requests: [request] }: Item): number | undefined {
  if (request?.kind !== 'generation') return undefined;
  if (target.kind === 'caption') return mean(target.captions.map(({ length }) => length));
  const isShort = target.kind === 'vqa' || request.stops.includes('\n');
  return isShort && 'answers' in target ? target.answers[0]?.length : undefined;
}

function measure({ items, keys, preambles }: PreparedTask): WorkItem[] {
  const work = items.map((item, position): WorkItem => {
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
  const contexts = work
    .flatMap((item) =>
      item.requests.map((request, index) => ({ item, index, text: `${item.stem} ${contextOf(request)}` })),
    )
    .sort((a, b) => (a.text < b.text ? -1 : Number(a.text > b.text)));
  contexts.forEach(({ item, index, text }, place) => {
    const shared = commonPrefixLength(contexts[place - 1]?.text ?? '', text);
    item.ownLengths[index] = text.length - Math.max(shared, item.stem.length + 1);
  });
  return work;
}

const measured = new WeakMap<PreparedTask, WorkItem[]>();

/** By item. */
export function workOf(task: PreparedTask): WorkItem[] {
  if (!measured.has(task)) measured.set(task, measure(task));
  return measured.get(task)!;
}

export function probeWorkOf({ probes }: PreparedTask): WorkItem[] {
  return Array.from(probes?.requests ?? [], ([key, request]) => ({
    keys: [key],
    requests: [request],
    stem: '',
    stemLength: 0,
    ownLengths: [0],
    image: imageOf([request]),
  }));
}

/** Enough of a task's text to tell how many tokens a tokenizer makes of it. */
export function sampleText({ items, order }: PreparedTask): string {
  const textOf = (request: Request): string =>
    'text' in request ? request.text : request.context + ('continuations' in request ? request.continuations[0] : '');
  return order
    .slice(0, SAMPLED.items)
    .flatMap((item) => items[item]!.requests.slice(0, 1))
    .map((request) => textOf(request).slice(0, SAMPLED.characters))
    .join('');
}

/** The work of one batch, in which each stem is computed once. */
export function workloadOf(work: readonly WorkItem[], { tokensPerCharacter, images }: Tokenizing): Workload {
  const total: Workload = { tokens: 0, pairs: 0, predictions: 0, generated: 0, longestAnswer: 0 };
  const feed = (tokens: number, after: number): void => {
    total.tokens += tokens;
    total.pairs += tokens * (after + tokens / 2);
  };
  const stems = new Set<string>();
  for (const { requests, stem, stemLength, ownLengths, answerLength, image } of work) {
    const stemTokens = stemLength * tokensPerCharacter + (image && images ? images[image.form].tokens : 0);
    requests.forEach((request, index) => {
      if (request.kind === 'embedding')
        return feed(Math.min(EMBEDDED_TOKENS, request.text.length * tokensPerCharacter), 0);
      if (request.kind === 'document') {
        const tokens = request.text.length * tokensPerCharacter;
        // A last window that is short reaches back, so it costs as much as a full one.
        const [windows, width] = [Math.ceil(tokens / request.window), Math.min(tokens, request.window)];
        for (let window = 0; window < windows; window++) feed(width, 0);
        total.predictions += tokens;
        return;
      }
      if (!stems.has(stem)) feed(stemTokens, 0);
      stems.add(stem);
      const [own, depth] = [
        ownLengths[index]! * tokensPerCharacter,
        stemTokens + request.context.length * tokensPerCharacter,
      ];
      feed(own, depth - own);
      if (request.kind === 'likelihood') {
        // A continuation's last token is only predicted.
        const fed = request.continuations.map(({ length }) => Math.max(0, length * tokensPerCharacter - 1));
        for (const tokens of fed) feed(tokens, depth);
        total.predictions += 1 + sum(fed);
        return;
      }
      // Every chat on a server has room for a thought, though few models use it.
      const thought = request.chat ? 0 : (request.thoughtTokens ?? 0);
      const answer =
        answerLength === undefined || thought > 0
          ? (request.maxTokens + thought) * SHARE_OF_CAP
          : Math.min(request.maxTokens, WORDINESS * answerLength * tokensPerCharacter + 1);
      feed(answer, depth);
      total.predictions += answer;
      total.generated += answer;
      total.longestAnswer = Math.max(total.longestAnswer, Math.min(request.maxTokens + thought, answer / SHARE_OF_CAP));
    });
  }
  return total;
}

/** Tensors that no adapter or merge touched are the same objects as in the base, so towers compare by identity. */
function towerOf(stage: OpenStage): unknown[] {
  if (!hasWeights(stage) || !stage.assembly.model.vision) return [stage];
  const { tensors } = stage.assembly.model.vision.tower;
  return [...stage.assembly.tensors].flatMap(([name, formula]) => (tensors.test(name) ? formula : []));
}

/** An image is encoded once for all stages with the same vision tower. The first cell that needs it bears the cost. */
export class ImageEncodings {
  /** By stage: the cell that encodes each image. Stages with the same tower share one map. */
  private readonly encoders: Map<string, string>[] = [];

  constructor(stages: readonly OpenStage[]) {
    const towers = stages.map(towerOf);
    for (const own of towers) {
      const twin = towers.findIndex((other) => other.length === own.length && other.every((x, at) => x === own[at]));
      this.encoders.push(this.encoders[twin] ?? new Map());
    }
  }

  /** An answered item's image has its encoding in the store. */
  markEncoded(stage: number, { image }: WorkItem): void {
    if (image) this.encoders[stage]!.set(image.name, 'stored');
  }

  /** Returns a function that lists the images that a cell encodes in each of its batches. */
  counterFor(stage: number, task: number): (batch: readonly WorkItem[]) => ImageForm[] {
    const [encoders, cell, counted] = [this.encoders[stage]!, `${stage} ${task}`, new Set<string>()];
    return (batch) => {
      const forms: ImageForm[] = [];
      for (const { image } of batch) {
        if (!image || counted.has(image.name) || (encoders.get(image.name) ?? cell) !== cell) continue;
        encoders.set(image.name, cell);
        counted.add(image.name);
        forms.push(image.form);
      }
      return forms;
    };
  }
}
