/** Says how long a plan will take on this device. It measures the device once, and learns from the runs on it. */
import { version } from '../../../package.json';
import { InputError } from '../../common/errors';
import { shortHash } from '../../common/hash';
import { Memo } from '../../common/memo';
import type { Device, DeviceKind, Precision } from '../../requests/engine';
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
import type { Profiler } from './profiler';
import { sampleText } from './workload';

const hasServer = ({ stages }: Plan): boolean => stages.some(({ kind }) => kind === 'server');

export const speedKey = (device: Device, precision: Precision): Promise<string> =>
  shortHash([version, device, precision]);

export class Forecaster {
  private readonly measurements = new Memo<StoredSpeed>(Infinity);
  private readonly counts = new Memo<TokenizerProfile>(MEMO_CAPACITY);
  private readonly devices = new Memo<Device>(Infinity);

  constructor(
    private readonly platform: Platform,
    private readonly profiler: Profiler,
  ) {}

  /** Undefined if the plan has no model to run, or one on a server. */
  async profile(plan: Plan): Promise<DeviceProfile | undefined> {
    if (!plan.stages.some(hasModel) || hasServer(plan)) return undefined;
    const stored = await this.speedOf(await this.device(), plan.study.precision);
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
    if (hasServer(plan))
      throw new InputError(
        'The speed of a server is not known before the run, so no time can be planned. Set a limit instead.',
      );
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
    await this.platform.responses
      .putSpeed(await speedKey(await this.device(), plan.study.precision), stored)
      .catch(() => undefined);
  }

  /** The first of these that starts, since a run falls back in the same way. */
  device([kind, ...others] = this.platform.devices): Promise<Device> {
    return this.devices.get([kind, others], () =>
      others.length > 0 ? this.device([kind!]).catch(() => this.device(others)) : this.profiler.device(kind!),
    );
  }

  async speedOf(device: Device, precision: Precision): Promise<StoredSpeed> {
    const [key, store] = [await speedKey(device, precision), this.platform.responses];
    return (
      (await store.getSpeed(key)) ??
      this.measurements.get(key, async () => {
        const stored = { speed: await this.profiler.measureSpeed(device.kind as DeviceKind, precision), paces: {} };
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
