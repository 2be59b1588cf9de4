/** Says how long a plan will take on this device. It measures the device once, and learns from the runs on it. */
import { version } from '../../../package.json';
import type { Bytes } from '../../data/files';
import type { TokenCounts } from '../../models/tokenizer/token-counts';
import type { TokenizerSetup } from '../../models/tokenizer/tokenizer';
import { shortHash } from '../../common/hash';
import { Memo } from '../../common/memo';
import type { Device, DeviceKind, Precision } from '../../requests/engine';
import type { Speed } from '../../requests/speed';
import type { StoredSpeed } from '../../store/responses';
import type { Study } from '../../study/study';
import { controlStudy } from '../control';
import { missingFiles } from '../downloads';
import { planRun, type OpenStages, type Plan } from '../plan';
import type { Platform } from '../platform';
import { Schedule } from '../schedule';
import type { OpenStage } from '../stages/stages';
import { MEMO_CAPACITY } from '../../tasks/data';
import { fitBudget, type Fit } from './budget';
import { Estimator } from './estimator';
import { corrected, type Paces } from './paces';
import { Prices, type Survey, type TokenizerSurvey } from './prices';
import { sampleText } from './workload';

/** The heavy part, which the page does in a worker. It is on the first of the platform's devices that starts. */
export interface Instruments {
  device(): Promise<Device>;
  measureSpeed(precision: Precision): Promise<Speed>;
  countTokens(setup: TokenizerSetup, file: Bytes, texts: readonly string[]): Promise<TokenCounts>;
}

/** As a run does, it falls back on the next device. */
export function firstThatStarts<T>(
  [kind, ...others]: readonly DeviceKind[],
  start: (kind: DeviceKind) => Promise<T>,
): Promise<T> {
  return others.length > 0 ? start(kind!).catch(() => firstThatStarts(others, start)) : start(kind!);
}

export class Forecaster {
  private readonly keys = new Memo<string>(Infinity);
  private readonly measurements = new Memo<StoredSpeed>(Infinity);
  private readonly counts = new Memo<TokenizerSurvey>(MEMO_CAPACITY);

  constructor(
    private readonly platform: Omit<Platform, 'openEngine'>,
    private readonly instruments: Instruments,
    private readonly known: OpenStages = new Map(),
  ) {}

  async survey(plan: Plan): Promise<Survey> {
    const stored = await this.speedAt(plan.study.precision);
    const tokenizers: Survey['tokenizers'] = [];
    for (const { model } of plan.stages) tokenizers.push(model && (await this.tokenizerOf(model, plan)));
    return { ...stored, tokenizers };
  }

  fit(study: Study, budget: number): Promise<Fit> {
    return fitBudget(
      study,
      budget,
      (limited) => planRun(limited, this.platform, this.known),
      (plan) => this.secondsFor(plan),
    );
  }

  /** Of the missing work, with its loading, the weight distances and the rounding control, and without downloads. */
  async secondsFor(plan: Plan): Promise<number> {
    if (plan.stages.every(({ model }) => !model)) return 0;
    const prices = new Prices(plan, await this.survey(plan));
    const control = controlStudy(plan);
    const ofControl = control ? await this.secondsFor(await planRun(control, this.platform, this.known)) : 0;
    return Estimator.of(new Schedule(plan, prices)).secondsLeft! + ofControl;
  }

  /** `corrections` are those of a run that began with this survey. A speed that cannot be stored is only a loss of time. */
  async learn(precision: Precision, { speed, paces }: Survey, corrections: Paces): Promise<void> {
    const stored = { speed, paces: corrected(paces, corrections) };
    await this.platform.responses.putSpeed(await this.keyOf(precision), stored).catch(() => undefined);
  }

  private keyOf(precision: Precision): Promise<string> {
    return this.keys.get(precision, async () => shortHash([version, await this.instruments.device(), precision]));
  }

  private async speedAt(precision: Precision): Promise<StoredSpeed> {
    const [key, store] = [await this.keyOf(precision), this.platform.responses];
    return (
      (await store.getSpeed(key)) ??
      this.measurements.get(key, async () => {
        const stored = { speed: await this.instruments.measureSpeed(precision), paces: {} };
        await store.putSpeed(key, stored).catch(() => undefined);
        return stored;
      })
    );
  }

  /** Undefined where it would take a download. One tokenizer makes three times as many tokens of Bulgarian as another. */
  private async tokenizerOf({ checkpoint }: OpenStage, { study, tasks }: Plan): Promise<TokenizerSurvey | undefined> {
    const setup = checkpoint.blueprint.tokenizer;
    const named = checkpoint.files[setup.file]!;
    if ((await missingFiles([named])).length > 0) return undefined;
    // Another sample of the same rows has much the same tokens.
    const rows = tasks.map(({ provenance }, task) => {
      const { benchmark, language } = study.tasks[task]!;
      return [provenance.data.sha256, benchmark, language];
    });
    return this.counts.get([await named.file.sha256(), rows], async () => {
      const texts = tasks.map(sampleText);
      const file = await named.file.read(0, setup.size);
      const { tokens, openingSeconds } = await this.instruments.countTokens(setup, file, texts);
      return { tokensACharacter: texts.map(({ length }, task) => tokens[task]! / length || 0), openingSeconds };
    });
  }
}
