/** What a reader must know about how the responses were made, before trusting a gap between stages. */
import { BENCHMARKS } from '../benchmarks/benchmarks';
import { DEVICE_NAMES } from '../requests/engine';
import { isPerplexity, type Study } from '../study/study';
import { count, list, quotedList } from '../common/words';
import type { Provenance, Result, StageProvenance } from '../result/result';

function groupStages(
  study: Study,
  { stages }: Provenance,
  keyOf: (stage: StageProvenance) => string | undefined,
): Map<string, string[]> {
  const groups = new Map<string, string[]>();
  stages.forEach((stage, position) => {
    const key = keyOf(stage);
    if (key) groups.set(key, [...(groups.get(key) ?? []), study.stages[position]!.name]);
  });
  return groups;
}

function substitutionWarnings(study: Study, provenance: Provenance): string[] {
  const groups = groupStages(study, provenance, ({ substitutions }) => {
    const swaps = substitutions.map(
      ({ recorded, used }) => `an adapter that names ${recorded} as its base was applied to ${used}`,
    );
    return list([...new Set(swaps)]);
  });
  return Array.from(
    groups,
    ([swaps, names]) =>
      `In ${quotedList(names)}, ${swaps}. If their weights differ, the scores are not quite those of the model that was trained.`,
  );
}

/** Such an export rounds its activations too, and in a deep model float32 noise then grows to whole nats. */
export const dependsOnDevice = ({ rounding }: StageProvenance): boolean => /^(u?int8|quantized)/.test(rounding ?? '');

function deviceWarnings({ stages }: Provenance): string[] {
  const touchy = stages.filter(dependsOnDevice);
  const kinds = new Set(touchy.flatMap(({ devices }) => devices.map(({ kind }) => DEVICE_NAMES[kind])));
  if (kinds.size < 2) return [];
  return [
    `The int8 exports were scored partly with ${list([...kinds])}. Their scores depend on the device, so a gap may come ` +
      'from that. Run them all on one, with a fresh cache.',
  ];
}

function twinWarnings(study: Study, provenance: Provenance): string[] {
  return [...groupStages(study, provenance, ({ weightsHash }) => weightsHash).values()]
    .filter((names) => names.length > 1)
    .map(
      (names) =>
        `Stages ${quotedList(names)} have identical weights, so they say nothing about forgetting. Check their models.`,
    );
}

/** Every document starts with the token. A prompt does only where it is empty, or where the tokenizer adds one. */
function prefixWarnings(study: Study, provenance: Provenance): string[] {
  const prefixes = groupStages(study, provenance, ({ prefixToken }) => prefixToken);
  if (prefixes.size < 2) return [];
  const uses = Array.from(prefixes, ([token, names]) => `${token} for ${quotedList(names)}`);
  const effect = study.tasks.some(isPerplexity)
    ? 'A part of a change in perplexity may come from that.'
    : 'That can move a score only where a prompt is empty, or where the tokenizer puts the token before it.';
  return [`The stages start a text with different tokens: ${uses.join('; ')}. ${effect}`];
}

export function provenanceWarnings(study: Study, provenance: Provenance): string[] {
  const taskNotices = new Set(provenance.tasks.flatMap(({ notices }) => notices ?? []));
  return [
    ...provenance.notices,
    ...taskNotices,
    ...deviceWarnings(provenance),
    ...substitutionWarnings(study, provenance),
    ...twinWarnings(study, provenance),
    ...prefixWarnings(study, provenance),
  ];
}

/** The harness cuts a published benchmark's prompt too. A user's own question is no longer theirs once it is cut. */
export function truncationsOf({ study, responses, provenance }: Result): { warnings: string[]; gaps: string[] } {
  const [warnings, gaps]: [string[], string[]] = [[], []];
  study.tasks.forEach(({ name, benchmark }, task) => {
    const counts = responses.map(
      (row) =>
        row[task]!.filter((item) => item?.some((response) => 'truncated' in response && response.truncated)).length,
    );
    const most = Math.max(...counts);
    if (most === 0) return;
    const stages = quotedList(study.stages.filter((_, stage) => counts[stage]! > 0).map(({ name }) => name));
    const cut = `In "${name}", the start of ${count(most, 'prompt')} was cut to fit the context of ${stages}`;
    const generates = responses.some((row) => row[task]!.some((item) => item?.[0]?.kind === 'generation'));
    const hasShots = provenance.tasks[task]!.shots > 0;
    const mend = `${hasShots ? 'Fewer shots' : 'Shorter rows'}${generates ? ' or a lower "maxTokens"' : ''} would fit.`;
    if (BENCHMARKS[benchmark]?.isOwn && !hasShots) gaps.push(`${cut}, so those were not asked as written. ${mend}`);
    else warnings.push(`${cut}, as the harness does. ${mend}`);
  });
  return { warnings, gaps };
}
