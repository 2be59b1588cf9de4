/** lmms-eval's data sets on the Hub. They moved to another owner in July 2026. */
import type { Benchmark, HubSource } from '../benchmark';

export function lmmsSource(name: string, source: Omit<HubSource, 'repository'>): HubSource {
  return { repository: `lmms-lab-encoder/${name}`, formerly: `lmms-lab/${name}`, ...source };
}

/** 500 rows in one file, where a whole split's images take gigabytes. */
export function liteSource(config: string): HubSource {
  return lmmsSource('LMMs-Eval-Lite', {
    config,
    split: 'lite',
    description: "lmms-eval's lite set, which is not the standard split",
  });
}

type Shared = Pick<Benchmark, 'sources' | 'splits' | 'hasImages' | 'isGenerated' | 'defaultShots'>;

/** What every benchmark of images has, given its sources on the Hub. */
export function withImages(splits: Record<string, HubSource>): Shared {
  const [usual] = Object.values(splits);
  return { sources: usual ? { en: usual } : {}, splits, hasImages: true, isGenerated: true, defaultShots: () => 0 };
}
