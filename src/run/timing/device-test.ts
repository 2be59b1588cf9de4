/** "Test this device" and `ebbline bench`: checks and times each backend, and words a report that is safe to publish. */
import { version } from '../../../package.json';
import { messageOf } from '../../common/errors';
import { capitalised, count } from '../../common/words';
import { isCrash } from '../../engine/faults';
import { DEVICE_NAMES, describeDevice, type DeviceKind } from '../../requests/engine';
import type { ResponseStore } from '../../store/responses';
import { briefMessage } from '../devices';
import { speedKey } from './forecaster';
import type { Finding, Profiler } from './profiler';
import { RANKED_AT, type Speeds } from './ranking';

export type Tested = Finding & { kind: DeviceKind };

export interface DeviceReport {
  machine: string;
  backends: Tested[];
  /** The device that a run will try first. */
  chosen: DeviceKind;
}

/** A library's message may name files, and so the user. All from the first path's start to its last folder is cut. */
const withoutPaths = (message: string): string => message.replace(/[^\s'"(]*[\\/].*[\\/]/, '…/');

/** The speeds are stored, so that forecasts rest on them. */
export async function testBackends(
  kinds: readonly DeviceKind[],
  profiler: Pick<Profiler, 'test'>,
  store: Pick<ResponseStore, 'putSpeed'>,
  onTesting: (kind: DeviceKind) => void,
): Promise<{ backends: Tested[]; speeds: Speeds }> {
  const [backends, speeds]: [Tested[], Speeds] = [[], {}];
  for (const kind of kinds) {
    onTesting(kind);
    const finding = await profiler.test(kind, RANKED_AT).catch((error: unknown): Finding => {
      if (!isCrash(error)) throw error;
      return { outcome: 'failed', reason: messageOf(error) };
    });
    if (finding.outcome === 'passed') {
      backends.push({ kind, ...finding });
      speeds[kind] = finding.speed;
      await store.putSpeed(await speedKey(finding.device, RANKED_AT), { speed: finding.speed, paces: {} });
    } else {
      backends.push({ kind, ...finding, reason: briefMessage(withoutPaths(finding.reason)) });
    }
  }
  return { backends, speeds };
}

const rate = (tokens: number): string => tokens.toLocaleString('en', { maximumSignificantDigits: 3 });

function linesOf(tested: Tested): string[] {
  const { kind, device } = tested;
  const name = capitalised(device ? `${describeDevice(device)}, ${device.runtime}` : DEVICE_NAMES[kind]);
  if (tested.outcome !== 'passed')
    return [name, `  ${tested.outcome === 'absent' ? 'Not available' : 'FAILED'}: ${tested.reason}`];
  const { checked, unchecked, tokensPerSecond, timed } = tested;
  const layers =
    timed.layers < timed.ofLayers ? `${timed.layers} of ${timed.ofLayers} layers` : `all ${timed.layers} layers`;
  return [
    name,
    `  Passed: ${checked.join(', ')}`,
    ...(unchecked.length > 0 ? [`  No time to check: ${unchecked.join(', ')}`] : []),
    `  Tokens a second: ${rate(tokensPerSecond.scoring)} scoring, ${rate(tokensPerSecond.generation)} generating`,
    `  Timed on: ${layers}, ${count(timed.scoredTokens, 'token')}, ${count(timed.answersAtOnce, 'answer')} at once`,
  ];
}

export function describeReport({ machine, backends, chosen }: DeviceReport): string {
  const timed = backends.flatMap((tested) => (tested.outcome === 'passed' ? tested.timed : []));
  const scaling = timed.some(({ layers, ofLayers }) => layers < ofLayers) ? ', scaled to all its layers' : '';
  const ending = timed[0]
    ? [
        `Speeds are for ${timed[0].model}'s shape at ${RANKED_AT} with made-up weights${scaling}.`,
        `A run will use ${DEVICE_NAMES[chosen]}.`,
      ]
    : ['No backend passed.'];
  return [[`Ebbline ${version}`, machine], ...backends.map(linesOf), ending]
    .map((part) => part.join('\n'))
    .join('\n\n');
}

export const jsonOfReport = (report: DeviceReport): object => ({ version, precision: RANKED_AT, ...report });
