<script lang="ts">
  import { BENCHMARKS } from '../../benchmarks/benchmarks';
  import { addBenchmark, bundledTask, hubTask, PAPER_LANGUAGES, visionTask } from '../../tasks/presets';
  import { WHOLE_SUITE } from '../../tasks/checkup/suite';
  import { languageName } from '../../common/words';
  import { draft } from '../state/draft.svelte';
  import { edit } from '../state/editing';

  const inLanguages = PAPER_LANGUAGES.map((language) => ({
    label: languageName(language),
    offers: [
      { text: 'Perplexity on built-in passages', task: bundledTask(language) },
      ...Object.entries(BENCHMARKS)
        .filter(([, { sources, hasImages }]) => language in sources && !hasImages)
        .map(([name, { title }]) => ({ text: `${title}, from the Hub`, task: hubTask(name, language) })),
    ],
  }));

  const withImages = Object.entries(BENCHMARKS)
    .filter(([, { sources, hasImages }]) => hasImages && 'en' in sources)
    .map(([name, { title }]) => ({ text: `${title}, from the Hub`, task: visionTask(name) }));
  const suite = { text: 'Everyday abilities and drift', task: WHOLE_SUITE };
  const groups = [{ label: 'Built in', offers: [suite] }, ...inLanguages, { label: 'Images', offers: withImages }];

  function add({ currentTarget: select }: { currentTarget: HTMLSelectElement }): void {
    const offer = groups.flatMap(({ offers }) => offers)[select.selectedIndex - 1];
    if (offer) void edit(addBenchmark(draft.study, offer.task));
    select.selectedIndex = 0;
  }
</script>

<select aria-label="Add a benchmark" onchange={add}>
  <option>Add a benchmark…</option>
  {#each groups as { label, offers } (label)}
    <optgroup {label}>
      {#each offers as { text } (text)}<option value="{label}: {text}">{text}</option>{/each}
    </optgroup>
  {/each}
</select>

<style>
  select {
    width: 12.25rem;
  }
</style>
