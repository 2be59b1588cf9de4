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
import { MEMO_CAPACITY } from '../../tasks/data';
import { missingFiles } from '../downloads';
import { planRun, type Plan } from '../plan';
import type { Platform } from '../platform';
import { checkingStudy } from '../quantization-check';
import { Schedule } from '../schedule';
import { hasModel, type ModelStage } from '../stages/source';
import { fitBudget, type Fit } from './budget';
import { corrected, Costs, type DeviceProfile, type Paces, type TokenizerProfile } from './costs';
import { Estimator } from './estimator';
import { sampleText } from './workload';

/** Takes measurements on the first of the platform's devices that starts. The page does this in a worker. */
export interface Profiler {
  device(): Promise<Device>;
  measureSpeed(precision: Precision): Promise<Speed>;
  countTokens(setup: TokenizerSetup, file: Bytes, texts: readonly string[]): Promise<TokenCounts>;
}

/** Falls back on the next device, as a run does. */
export function firstThatStarts<T>(
  [kind, ...others]: readonly DeviceKind[],
  start: (kind: DeviceKind) => Promise<T>,
): Promise<T> {
  return others.length > 0 ? start(kind!).catch(() => firstThatStarts(others, start)) : start(kind!);
}

export class Forecaster {
  private readonly measurements = new Memo<StoredSpeed>(Infinity);
  private readonly counts = new Memo<TokenizerProfile>(MEMO_CAPACITY);

  constructor(
    private readonly platform: Platform,
    private readonly profiler: Profiler,
  ) {}

  /** Undefined if the plan has no model to run. */
  async profile(plan: Plan): Promise<DeviceProfile | undefined> {
    if (!plan.stages.some(hasModel)) return undefined;
    const stored = await this.speedAt(plan.study.precision);
    const tokenizers: DeviceProfile['tokenizers'] = [];
    for (const stage of plan.stages) tokenizers.push(hasModel(stage) ? await this.tokenizerOf(stage, plan) : undefined);
    return { ...stored, tokenizers };
  }

  fit(study: Study, budget: number): Promise<Fit> {
    const plan = (limited: Study): Promise<Plan> => planRun(limited, this.platform);
    return fitBudget(study, budget, plan, (planned) => this.secondsFor(planned));
  }

  /** Counts the missing work, its loading, the weight distances and the quantization check, but no downloads. */
  async secondsFor(plan: Plan): Promise<number> {
    const profile = await this.profile(plan);
    if (!profile) return 0;
    const check = checkingStudy(plan.study, plan.stages);
    const ofCheck = check ? await this.secondsFor(await planRun(check, this.platform)) : 0;
    const costs = new Costs(plan, profile);
    return new Estimator(costs, new Schedule(plan, costs).costsLeft()).secondsLeft! + ofCheck;
  }

  /** Stores how far a run that began with this profile was off, so that the next forecast is better. */
  async learn(plan: Plan, { speed, paces, tokenizers }: DeviceProfile, corrections: Paces): Promise<void> {
    // The timings say nothing about the profile if the tokens were only guessed, or if another device took over.
    const isGuessed = plan.stages.some((stage, position) => hasModel(stage) && !tokenizers[position]);
    if (isGuessed || plan.devices.hasFallenBack) return;
    const stored = { speed, paces: corrected(paces, corrections) };
    await this.platform.responses.putSpeed(await this.keyOf(plan.study.precision), stored).catch(() => undefined);
  }

  private async keyOf(precision: Precision): Promise<string> {
    return shortHash([version, await this.profiler.device(), precision]);
  }

  private async speedAt(precision: Precision): Promise<StoredSpeed> {
    const [key, store] = [await this.keyOf(precision), this.platform.responses];
    return (
      (await store.getSpeed(key)) ??
      this.measurements.get(key, async () => {
        const stored = { speed: await this.profiler.measureSpeed(precision), paces: {} };
        await store.putSpeed(key, stored).catch(() => undefined);
        return stored;
      })
    );
  }

  /** Tokens are counted, since tokenizers differ threefold on some languages. Undefined if that would take a download. */
  private async tokenizerOf({ checkpoint }: ModelStage, { study, tasks }: Plan): Promise<TokenizerProfile | undefined> {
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
      const { tokens, openingSeconds } = await this.profiler.countTokens(setup, file, texts);
      return { tokensPerCharacter: texts.map(({ length }, task) => tokens[task]! / length || 0), openingSeconds };
    });
  }
}
