/** From a lesson's recording to all that its page shows. */
import { lessonPath } from '../data/references';
import { viewOf } from '../report/view';
import { sum } from '../common/numbers';
import type { Result } from '../result/result';
import { size } from '../common/words';
import { cutId, cutOf, CUTS } from './cuts';
import { languagesScript } from './languages';
import type { LessonName } from './names';
import { picturesScript } from './pictures';
import type { UsedFolder, Walk } from './walk';

const SCRIPTS = { pictures: picturesScript, languages: languagesScript };

function foldersOf({ provenance }: Result, place: 'site' | 'hub'): UsedFolder[] {
  const sources = new Map(provenance.stages.flatMap(({ sources }) => sources.map((one) => [one.reference, one])));
  return [...sources.values()].filter(({ reference }) => (lessonPath(reference) === undefined) === (place === 'hub'));
}

function downloadOf(recording: Result, gpuRuntimeBytes: number): string {
  const [own, hub] = (['site', 'hub'] as const).map((place) =>
    sum(foldersOf(recording, place).flatMap(({ files }) => files.map((file) => file.size))),
  );
  const fromHub = hub ? `, and ${size(hub)} from huggingface.co` : '';
  const forGpu = `A GPU needs a runtime of ${size(gpuRuntimeBytes)} too.`;
  return `The first time, it downloads ${size(own!)} of weights from this site${fromHub}. ${forGpu}`.replaceAll(
    ' MB',
    '\u00a0MB',
  );
}

/** `gpuRuntimeBytes` are compressed. */
export function walkOf(lesson: LessonName, recording: Result, gpuRuntimeBytes: number): Walk {
  const cuts = Object.fromEntries(
    Object.entries(CUTS[lesson]).map(([name, cut]) => [
      name,
      { label: cut.label, view: viewOf(cutId(lesson, name), cutOf(recording, cut)) },
    ]),
  );
  const script = SCRIPTS[lesson](recording, (cut) => cuts[cut]!.view.report);
  return {
    ...script,
    lesson,
    download: downloadOf(recording, gpuRuntimeBytes),
    onHub: foldersOf(recording, 'hub'),
    cuts,
  };
}
