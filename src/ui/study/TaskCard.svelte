<script lang="ts">
  import { BENCHMARKS } from '../../benchmarks/benchmarks';
  import { changeTask, moveTaskUp, removeTask, setLearned } from '../../study/edit';
  import { BUNDLED_PASSAGES, DEFAULT_WINDOW, isPerplexity, knownLanguage, type Task } from '../../study/study';
  import { count } from '../../common/words';
  import FileButton from '../parts/FileButton.svelte';
  import SelectField from '../parts/SelectField.svelte';
  import TextField from '../parts/TextField.svelte';
  import type { Workbench } from '../workbench.svelte';
  import { chooseData } from './choices';
  import { optionalNumber } from './numbers';
  import { BENCHMARK_TITLES } from './options';
  import RowButtons from './RowButtons.svelte';

  const { bench, task, position }: { bench: Workbench; task: Task; position: number } = $props();

  const planned = $derived(bench.preview?.plan?.tasks[position]);
  const benchmark = $derived(BENCHMARKS[task.benchmark]);
  const scorers = $derived(Object.keys(benchmark?.scorers ?? {}));
  const splits = $derived(task.data ? [] : Object.keys(benchmark?.splits ?? {}));
  const defaultShots = $derived(benchmark?.defaultShots(task.language) ?? 0);

  function change(fields: Partial<Task>): Promise<void> {
    return bench.edit(changeTask(bench.draft, position, fields));
  }
</script>

<li class="card stack" aria-label="Task {task.name}">
  <div class="row fields">
    <TextField label="Name" width="12rem" value={task.name} oncommit={(name) => change({ name })} />
    <SelectField
      label="Benchmark"
      width="10rem"
      value={task.benchmark}
      options={BENCHMARK_TITLES}
      oncommit={(benchmark) => change({ benchmark })}
    />
    <TextField
      label="Language"
      width="5rem"
      value={task.language}
      placeholder="e.g. en"
      oncommit={(code) => change({ language: knownLanguage(code) ?? (code.toLowerCase() || undefined) })}
    />
    {#if isPerplexity(task)}
      <TextField
        label="Window, tokens"
        width="7rem"
        least={2}
        value={task.window}
        placeholder={String(DEFAULT_WINDOW)}
        oncommit={(text) => change({ window: optionalNumber(text) })}
      />
    {:else if !benchmark?.hasImages}
      <TextField
        label="Shots"
        width="7rem"
        least={0}
        value={task.shots}
        placeholder={String(defaultShots)}
        oncommit={(text) => change({ shots: optionalNumber(text) })}
      />
    {/if}
    {#if splits.length > 1}
      <SelectField
        label="Split"
        width="7rem"
        value={task.split ?? splits[0]!}
        options={splits.map((name) => [name, name])}
        oncommit={(split) => change({ split })}
      />
    {/if}
    {#if scorers.length > 1}
      <SelectField
        label="Scorer"
        width="7rem"
        value={task.scorer ?? scorers[0]!}
        options={scorers.map((name) => [name, name])}
        oncommit={(scorer) => change({ scorer })}
      />
    {/if}
    {#if benchmark?.isGenerated}
      <TextField
        label="Answer, tokens"
        width="7rem"
        least={1}
        value={task.maxTokens}
        placeholder="default"
        oncommit={(text) => change({ maxTokens: optionalNumber(text) })}
      />
    {/if}
    <TextField
      label="Limit"
      width="6rem"
      least={1}
      value={task.limit}
      placeholder={String(bench.draft.limit ?? 'all')}
      oncommit={(text) => change({ limit: optionalNumber(text) })}
    />
    <RowButtons
      name={task.name}
      mayMoveUp={position > 0}
      onmoveup={() => bench.edit(moveTaskUp(bench.draft, position))}
      onremove={() => bench.edit(removeTask(bench.draft, position))}
    />
  </div>

  <div class="row ends quiet">
    <div class="row" role="group" aria-label="Stages that learned {task.name}">
      {#if bench.draft.stages.length > 0}Learned at{/if}
      {#each bench.draft.stages as stage, index (index)}
        <label class="row learned">
          <input
            type="checkbox"
            checked={stage.learned.includes(task.name)}
            onchange={({ currentTarget }) =>
              bench.edit(setLearned(bench.draft, index, task.name, currentTarget.checked))}
          />
          {stage.name}
        </label>
      {/each}
    </div>
    <p>
      {task.data === BUNDLED_PASSAGES ? 'Built-in, model-written' : (task.data ?? 'From the Hub')}{#if planned}: {planned.items <
        planned.rows
          ? `${planned.items} of `
          : ''}{count(planned.rows, 'row')}{/if}
    </p>
  </div>

  {#if task.data && benchmark?.takesQuestions}
    <div class="row quiet shots">
      <p>The questions come from {task.questions ?? 'the same file'}.</p>
      <FileButton
        label="Choose a file of questions…"
        kind="file"
        onchoose={(files) => chooseData(bench, position, 'questions', files)}
      />
    </div>
  {/if}

  {#if task.data && !isPerplexity(task) && (task.shots ?? defaultShots) > 0}
    <div class="row quiet shots">
      <p>Shots come from {task.shotData ?? 'the same file, never the item itself'}.</p>
      <FileButton
        label="Choose a file of shots…"
        kind="file"
        onchoose={(files) => chooseData(bench, position, 'shotData', files)}
      />
      {#if task.shotData}<button onclick={() => change({ shotData: undefined })}>Use the task’s own rows</button>{/if}
    </div>
  {/if}
</li>

<style>
  .learned {
    gap: 0.35rem;
    color: var(--ink);
  }
  .shots :global(button) {
    height: 1.75rem;
    font-size: 0.8125rem;
  }
</style>
