/** What a reader must know about how the responses were made, before trusting a gap between stages. */
import type { Study } from '../study/study';
import { count, quotedList } from '../words';
import type { Provenance, Result, StageProvenance } from './result';

function groupStages(
  study: Study,
  { stages }: Provenance,
  keyOf: (stage: StageProvenance) => string,
): Map<string, string[]> {
  const groups = new Map<string, string[]>();
  stages.forEach((stage, position) => {
    const key = keyOf(stage);
    if (key) groups.set(key, [...(groups.get(key) ?? []), study.stages[position]!.name]);
  });
  return groups;
}

function weightsHash({ files }: StageProvenance): string {
  return files.flatMap(({ name, sha256 }) => (name.endsWith('.safetensors') ? sha256 : [])).join();
}

export function provenanceWarnings(study: Study, provenance: Provenance): string[] {
  const warnings = [...provenance.notices];
  for (const names of groupStages(study, provenance, weightsHash).values()) {
    if (names.length < 2) continue;
    warnings.push(
      `Stages ${quotedList(names)} have identical weights, so they say nothing about forgetting. Check their models.`,
    );
  }
  const prefixes = groupStages(study, provenance, ({ prefixToken }) => prefixToken);
  if (prefixes.size > 1) {
    const uses = [...prefixes].map(([token, names]) => `${token} for ${quotedList(names)}`);
    warnings.push(
      `The stages start a text with different tokens: ${uses.join('; ')}. A part of a change in perplexity may come from that.`,
    );
  }
  return warnings;
}

export function truncationWarnings({ study, responses }: Result): string[] {
  return study.tasks.flatMap(({ name }, task) => {
    const counts = responses.map((row) => row[task]!.filter((item) => item?.some(({ truncated }) => truncated)).length);
    const most = Math.max(...counts);
    if (most === 0) return [];
    return `In "${name}", the start of ${count(most, 'prompt')} was cut to fit the model's context, as the harness does. Fewer shots would fit.`;
  });
}
