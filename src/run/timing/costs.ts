/** The cost of each part of a plan in seconds: its arithmetic at the device's speed, corrected by earlier runs. */
import { median, sum } from '../../common/numbers';
import { arithmeticOf, valuesToLoad, type Arithmetic } from '../../engine/cost/arithmetic';
import type { ImageForm } from '../../engine/cost/images';
import { sameForBothForms } from '../../engine/cost/images';
import { basisOf, type Basis } from '../../engine/weights/basis';
import { valuesToMeasure } from '../../engine/weights/distance';
import type { Rate, Speed } from '../../requests/speed';
import type { Plan } from '../plan';
import { hasModel, hasWeights } from '../stages/source';
import { sampleText, workloadOf, type WorkItem, type Workload } from './workload';

/** Used if no tokenizer has counted. Scripts that take more bytes take more tokens too. */
const BYTES_PER_TOKEN = 3.5;
/** Used if the device is unmeasured. An empty forward pass takes about as long as a few tokens. */
const PROPORTIONS: Speed = {
  start: 0,
  load: { perLayer: 0, perWeight: 1 },
  token: { perLayer: 0, perWeight: 1 },
  pass: { perLayer: 0, perWeight: 4 },
  answersAtOnce: 16,
};

/** Nothing is known of a model on a server, so its costs are those of a small one until the run has timed it. */
const UNKNOWN: Arithmetic = { layers: 1, perToken: 1e8, perPair: 0, perPrediction: 0, images: sameForBothForms(0, 0) };

/** An adapter's products are thin and in float32, so each costs as much as this many of the base's. */
const ADAPTER_COST = 2;

/** A run that was further off than this factor was probably put to sleep. */
const LARGEST_CORRECTION = 3;

/** How long real runs took, as multiples of their predicted cost, by `paceKey`. */
export type Paces = Record<string, number>;

export function paceKey(work: 'load' | 'score' | 'distance', model: string, benchmark = ''): string {
  return `${work} ${model}/${benchmark}`;
}

/** A benchmark that has not run yet takes the pace of the model's others. */
export function paceFor(paces: Paces, key: string): number {
  const family = key.slice(0, key.indexOf('/') + 1);
  const alike = Object.entries(paces).flatMap(([other, pace]) => (other.startsWith(family) ? pace : []));
  return paces[key] ?? (alike.length > 0 ? median(alike) : 1);
}

/** `corrections` come from a run whose costs were predicted with `paces`. */
export function corrected(paces: Paces, corrections: Paces): Paces {
  const changed = Object.entries(corrections).map(([key, factor]) => [
    key,
    paceFor(paces, key) * Math.min(LARGEST_CORRECTION, Math.max(1 / LARGEST_CORRECTION, factor)),
  ]);
  return { ...paces, ...Object.fromEntries(changed) };
}

export interface TokenizerProfile {
  /** By task. */
  tokensPerCharacter: number[];
  openingSeconds: number;
}

/** What was measured on a device for one plan. */
export interface DeviceProfile {
  speed: Speed;
  paces: Paces;
  /** By stage. It is absent for a tokenizer that is not downloaded yet. */
  tokenizers: (TokenizerProfile | undefined)[];
}

/** A number is a task's position. */
type Work = number | 'load' | 'distance';

const secondsAt = ({ perLayer, perWeight }: Rate, layers: number, weights: number): number =>
  layers * perLayer + weights * perWeight;

export class Costs {
  /** If not, the costs are right only in proportion to each other. */
  readonly isMeasured: boolean;
  private readonly speed: Speed;
  private readonly models: Arithmetic[];
  private readonly bases: (Basis | undefined)[];
  private readonly guessedTokens: number[];

  constructor(
    private readonly plan: Plan,
    private readonly profile?: DeviceProfile,
  ) {
    this.isMeasured = profile !== undefined;
    this.speed = profile?.speed ?? PROPORTIONS;
    this.models = plan.stages.map((stage) => (hasModel(stage) ? arithmeticOf(stage.checkpoint.blueprint) : UNKNOWN));
    this.bases = plan.stages.map((stage) => (hasWeights(stage) ? basisOf(stage.checkpoint.blueprint) : undefined));
    this.guessedTokens = plan.tasks
      .map(sampleText)
      .map((text) => new TextEncoder().encode(text).length / text.length / BYTES_PER_TOKEN || 0);
  }

  get ofStart(): number {
    return this.speed.start;
  }

  /** Models of one size share their paces. */
  paceKey(stage: number, work: Work): string {
    const { perToken, images } = this.models[stage]!;
    const own = this.plan.stages[stage]!;
    const model = [hasModel(own) ? own.checkpoint.blueprint.kind : own.kind, perToken, images.whole.products].join();
    return typeof work === 'number'
      ? paceKey('score', model, this.plan.study.tasks[work]!.benchmark)
      : paceKey(work, model);
  }

  workloadOf(stage: number, task: number, batch: readonly WorkItem[]): Workload {
    return workloadOf(batch, {
      tokensPerCharacter: this.profile?.tokenizers[stage]?.tokensPerCharacter[task] ?? this.guessedTokens[task]!,
      images: this.models[stage]!.images,
    });
  }

  /** `unseen` are the images that the vision tower has yet to encode. */
  ofBatch(stage: number, task: number, batch: readonly WorkItem[], unseen: readonly ImageForm[] = []): number {
    const { layers, perToken, perPair, perPrediction, images } = this.models[stage]!;
    const { tokens, pairs, predictions, generated, longestAnswer } = this.workloadOf(stage, task, batch);
    const encoding = sum(unseen.map((form) => images[form].products));
    const perAdapter = ADAPTER_COST * (this.bases[stage]?.adapterValues ?? 0);
    const products = tokens * (perToken + perAdapter) + pairs * perPair + predictions * perPrediction + encoding;
    // A batch ends with one forward pass that is not full, and generation ends with many.
    const barePasses = 1 + Math.max(longestAnswer, generated / this.speed.answersAtOnce + longestAnswer / 2);
    const seconds =
      secondsAt(this.speed.token, tokens * layers, products) +
      barePasses * secondsAt(this.speed.pass, layers, perToken + perPrediction);
    return seconds * this.paceOf(stage, task);
  }

  ofLoad(stage: number): number {
    const own = this.plan.stages[stage]!;
    if (!hasModel(own)) return 0;
    const before = this.plan.stages.slice(0, stage).findLastIndex(({ itemsLeft }) => itemsLeft > 0);
    const isBaseKept = this.bases[stage] !== undefined && this.bases[stage].key === this.bases[before]?.key;
    const values = valuesToLoad(own.checkpoint.blueprint, isBaseKept);
    const opening = isBaseKept ? 0 : (this.profile?.tokenizers[stage]?.openingSeconds ?? 0);
    const seconds = secondsAt(this.speed.load, isBaseKept ? 0 : this.models[stage]!.layers, values) + opening;
    return seconds * this.paceOf(stage, 'load');
  }

  /** Measuring a stage's distance from the first reads the tensors of both that may differ. */
  ofDistance(stage: number): number {
    const [first, own] = [this.plan.stages[0]!, this.plan.stages[stage]!];
    if (!hasWeights(first) || !hasWeights(own) || own.distance) return 0;
    return (
      secondsAt(this.speed.load, 0, valuesToMeasure(first.assembly, own.assembly)) * this.paceOf(stage, 'distance')
    );
  }

  private paceOf(stage: number, work: Work): number {
    return paceFor(this.profile?.paces ?? {}, this.paceKey(stage, work));
  }
}
