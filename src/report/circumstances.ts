import type { Cell } from '../metrics/cell';
import type { Circumstances } from './report';
import { mean } from '../common/numbers';
import { DEVICE_NAMES } from '../requests/engine';
import type { Study } from '../study/study';
import type { Provenance, Result } from '../result/result';
import type { TaskItems } from '../tasks/record';
import { dependsOnDevice, provenanceWarnings } from './warnings';

function chanceOf({ items }: TaskItems): number | undefined {
  return mean(items.map(({ target }) => 100 / (('choices' in target && target.choices?.length) || NaN))) || undefined;
}

type Setups = Circumstances['tasks'][number]['setups'];

/** By stage. Where scores depend on the device, a stage that ran on two compares with none. */
function deviceSetups(study: Study, { stages }: Provenance): Setups {
  if (!stages.some(dependsOnDevice)) return undefined;
  return stages.map((own, stage) => {
    const kinds = [...new Set(own.devices.map(({ kind }) => DEVICE_NAMES[kind]))];
    if (kinds.length === 0 || !dependsOnDevice(own)) return null;
    return { devices: kinds.length === 1 ? kinds[0]! : `several for ${study.stages[stage]!.name}` };
  });
}

/** Stages that cut a text alike must start it alike too, or the start passes for forgetting. */
export function withStartTokens(circumstances: Circumstances, result: Result, cells: readonly Cell[][]): Circumstances {
  const tasks = circumstances.tasks.map((facts, task) => {
    const starts = new Set(result.provenance.stages.flatMap(({ prefixToken }) => prefixToken ?? []));
    const counts = new Set(cells.flatMap((row) => row[task]!.perplexity?.tokens ?? []));
    if (starts.size < 2 || counts.size !== 1) return facts;
    const setups = result.provenance.stages.map(({ prefixToken }, stage) => ({
      ...facts.setups?.[stage],
      ...(prefixToken && { 'start tokens': prefixToken }),
    }));
    return { ...facts, setups };
  });
  return { ...circumstances, tasks };
}

/** `warnings` and `gaps` are those that only the responses show. */
export function circumstancesOf(
  study: Study,
  provenance: Provenance,
  tasks: readonly TaskItems[],
  warnings: string[] = [],
  gaps: string[] = [],
): Circumstances {
  const allGaps = [...(provenance.gaps ?? []), ...provenance.tasks.flatMap((task) => task.gaps ?? []), ...gaps];
  return {
    // An export's rounding ends with its file's name, which does not matter.
    stages: provenance.stages.map(
      ({ isImported, rounding = isImported ? 'unknown' : study.precision, distance, fault }) => ({
        rounding: rounding.replace(/ \(.*\)$/, ''),
        distance,
        fault,
      }),
    ),
    tasks: provenance.tasks.map(
      ({ shots, defaultShots, data, available = data.rows, scorer, setups, errors, isPart }, task) => ({
        shots,
        defaultShots,
        rows: available,
        chance: chanceOf(tasks[task]!),
        scorer,
        setups: deviceSetups(study, provenance) ?? setups,
        errors,
        isPart,
      }),
    ),
    gaps: allGaps,
    warnings: [...provenanceWarnings(study, provenance), ...warnings].filter((warning) => !allGaps.includes(warning)),
  };
}
