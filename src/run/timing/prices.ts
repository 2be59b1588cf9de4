/** What each part of a plan takes, in seconds: its arithmetic at a device's speed. */
import { arithmeticOf, valuesBehind, valuesToLoad, type Arithmetic } from '../../engine/cost/arithmetic';
import { compare } from '../../engine/weights/distance';
import type { Rate, Speed } from '../../requests/speed';
import type { Plan } from '../plan';
import { paceFor, paceKey, type Paces } from './paces';
import { sampleText, workloadOf, type Piece, type Workload } from './workload';

/** Where no tokenizer was asked. Scripts that take more bytes take more tokens too. */
const BYTES_A_TOKEN = 3.5;
/** With no measurement, prices are only in proportion to each other. A bare pass takes about as long as a few tokens. */
const PROPORTIONS: Speed = {
  start: 0,
  load: { perLayer: 0, perWeight: 1 },
  token: { perLayer: 0, perWeight: 1 },
  pass: { perLayer: 0, perWeight: 4 },
  answersAtOnce: 16,
};

export interface TokenizerSurvey {
  /** By task. */
  tokensACharacter: number[];
  openingSeconds: number;
}

/** All that was found out about a device for one plan. */
export interface Survey {
  speed: Speed;
  paces: Paces;
  /** By stage, where its tokenizer is at hand. */
  tokenizers: (TokenizerSurvey | undefined)[];
}

/** A number is a task's position. */
type Work = number | 'load' | 'distance';

const secondsAt = ({ perLayer, perWeight }: Rate, layers: number, weights: number): number =>
  layers * perLayer + weights * perWeight;

export class Prices {
  /** Otherwise the prices are in no known unit. */
  readonly isMeasured: boolean;
  private readonly speed: Speed;
  private readonly models: (Arithmetic | undefined)[];
  private readonly guessedTokens: number[];

  constructor(
    private readonly plan: Plan,
    private readonly survey?: Survey,
  ) {
    this.isMeasured = survey !== undefined;
    this.speed = survey?.speed ?? PROPORTIONS;
    this.models = plan.stages.map(({ model }) => model && arithmeticOf(model.checkpoint.blueprint));
    this.guessedTokens = plan.tasks
      .map(sampleText)
      .map((text) => new TextEncoder().encode(text).length / text.length / BYTES_A_TOKEN || 0);
  }

  get ofStart(): number {
    return this.speed.start;
  }

  /** Models of one size share their paces. */
  paceKey(stage: number, work: Work): string {
    const { perToken, perTile } = this.models[stage]!;
    const model = [this.plan.stages[stage]!.model!.checkpoint.blueprint.kind, perToken, perTile].join();
    return typeof work === 'number'
      ? paceKey('score', model, this.plan.study.tasks[work]!.benchmark)
      : paceKey(work, model);
  }

  workloadOf(stage: number, task: number, batch: readonly Piece[]): Workload {
    return workloadOf(batch, {
      tokensACharacter: this.survey?.tokenizers[stage]?.tokensACharacter[task] ?? this.guessedTokens[task]!,
      tileTokens: this.models[stage]!.tileTokens,
    });
  }

  /** `tiles` are those that the tower has yet to encode. */
  ofBatch(stage: number, task: number, batch: readonly Piece[], tiles = 0): number {
    const { layers, perToken, perPair, perPrediction, perTile } = this.models[stage]!;
    const { tokens, pairs, predictions, generated, longestAnswer } = this.workloadOf(stage, task, batch);
    const products = tokens * perToken + pairs * perPair + predictions * perPrediction + tiles * perTile;
    // A batch ends on a pass that is not full, and generation on many.
    const barePasses = 1 + Math.max(longestAnswer, generated / this.speed.answersAtOnce + longestAnswer / 2);
    const seconds =
      secondsAt(this.speed.token, tokens * layers, products) +
      barePasses * secondsAt(this.speed.pass, layers, perToken + perPrediction);
    return seconds * this.paceOf(stage, task);
  }

  ofLoad(stage: number): number {
    const { blueprint } = this.plan.stages[stage]!.model!.checkpoint;
    const seconds = secondsAt(this.speed.load, this.models[stage]!.layers, valuesToLoad(blueprint));
    return (seconds + (this.survey?.tokenizers[stage]?.openingSeconds ?? 0)) * this.paceOf(stage, 'load');
  }

  /** Of measuring how far its weights lie from the first stage's. That goes through both. */
  ofDistance(stage: number): number {
    const { stages } = this.plan;
    const [first, own] = [stages[0]!, stages[stage]!].map(({ model }) => model?.assembly);
    const pairs = (first && own && !stages[stage]!.distance && compare(first, own)?.pairs) || [];
    const changed = pairs.flatMap(({ formulas }) => (formulas[0] === formulas[1] ? [] : formulas));
    return changed.length > 0
      ? secondsAt(this.speed.load, 0, valuesBehind(changed)) * this.paceOf(stage, 'distance')
      : 0;
  }

  private paceOf(stage: number, work: Work): number {
    return paceFor(this.survey?.paces ?? {}, this.paceKey(stage, work));
  }
}
