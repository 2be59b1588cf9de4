/** The memory and the time that saving takes, on random models of Qwen2.5-0.5B's shape. */
import { readdirSync, rmSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { sum } from '../../../src/common/numbers';
import { ebbline } from '../../support/command';
import { scratch } from '../../support/paths';
import { write } from '../../support/studies';
import { timed, watchingPeak } from '../contenders';
import { megabytes, printRows, threeDigits } from '../figures';
import { loadingStudy } from './loading';

/** The second writes twice as much as the first, and should need no more memory. */
const SAVES = ['slerp', 'slerp --float32', 'lora-1 --whole', 'lora-1'];

export async function savingBench() {
  const [study, rows] = [write('study.json', await loadingStudy()), []];
  for (const save of SAVES) {
    const [out, peak] = [scratch(), watchingPeak()];
    const options = ['--out', out, '--shard-size', '300MB', '--cache', scratch()];
    const { code, stderr, total } = await timed(() =>
      ebbline(['save', study, ...save.split(' '), ...options], peak.env),
    );
    if (code !== 0) throw new Error(stderr);
    const files = readdirSync(out).filter((name) => name.endsWith('.safetensors'));
    const written = `${Math.round(sum(files.map((name) => statSync(join(out, name)).size)) / 1e6)} MB`;
    rows.push([save, String(files.length), written, megabytes([{ peakBytes: peak.bytes() }]), threeDigits(total)]);
    rmSync(out, { recursive: true });
  }
  printRows(['stage', 'files', 'written', 'peak memory', 'seconds'], rows);
}
