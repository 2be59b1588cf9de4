<script lang="ts">
  import { BENCHMARKS } from '../../benchmarks/benchmarks';
  import { addBenchmark, bundledTask, hubTask, PAPER_LANGUAGES, visionTask } from '../../tasks/presets';
  import type { Task } from '../../study/study';
  import { languageName } from '../../common/words';
  import type { Workbench } from '../workbench.svelte';

  const { bench }: { bench: Workbench } = $props();

  const inLanguages = PAPER_LANGUAGES.map((language) => ({
    label: languageName(language),
    offers: [
      { text: 'Perplexity on built-in passages', task: bundledTask(language) },
      ...Object.entries(BENCHMARKS)
        .filter(([, { sources, hasImages }]) => language in sources && !hasImages)
        .map(([name, { title }]) => ({
          text: `${title}, from the Hub`,
          task: hubTask(name, language),
        })),
    ],
  }));

  const withImages = Object.entries(BENCHMARKS)
    .filter(([, { sources, hasImages }]) => hasImages && 'en' in sources)
    .map(([name, { title }]) => ({ text: `${title}, from the Hub`, task: visionTask(name) }));
  const groups = [...inLanguages, { label: 'Images', offers: withImages }];

  function add(task: Task | undefined): void {
    if (task) void bench.edit(addBenchmark(bench.draft, task));
  }
</script>

<select
  aria-label="Add a benchmark"
  onchange={({ currentTarget: select }) => {
    add(groups.flatMap(({ offers }) => offers)[select.selectedIndex - 1]?.task);
    select.selectedIndex = 0;
  }}
>
  <option>Add a benchmark…</option>
  {#each groups as { label, offers } (label)}
    <optgroup {label}>
      {#each offers as { text } (text)}<option value="{label}: {text}">{text}</option>{/each}
    </optgroup>
  {/each}
</select>

<style>
  select {
    width: 11.5rem;
  }
</style>
