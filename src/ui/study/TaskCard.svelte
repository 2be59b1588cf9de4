<script lang="ts">
  import { BENCHMARKS } from '../../benchmarks/benchmarks';
  import type { PlanSummary } from '../../run/plan';
  import { changeTask, moveTaskUp, removeTask, setLearned } from '../../study/edit';
  import {
    DEFAULT_WINDOW,
    isAbility,
    isBundled,
    isPerplexity,
    isReplyLoss,
    isWholeSuite,
    knownLanguage,
    type Task,
  } from '../../study/study';
  import { count } from '../../common/words';
  import FileButton from '../parts/FileButton.svelte';
  import Fold from '../parts/Fold.svelte';
  import { Form } from '../parts/form';
  import SelectField from '../parts/SelectField.svelte';
  import TextField from '../parts/TextField.svelte';
  import { draft } from '../state/draft.svelte';
  import { chooseData, type DataField } from '../state/drops.svelte';
  import { edit } from '../state/editing';
  import { run } from '../state/run.svelte';
  import RowButtons from './RowButtons.svelte';

  const { task, position }: { task: Task; position: number } = $props();

  const TITLES = Object.fromEntries(Object.entries(BENCHMARKS).map(([name, { title }]) => [name, title]));

  /** It stays while the draft is checked again, so that the rows do not jump under the pointer. */
  let planned = $state.raw<PlanSummary['tasks'][number]>();
  $effect(() => void (run.preview && (planned = run.preview.plan?.tasks.find(({ name }) => name === task.name))));
  const sampled = $derived(planned && planned.items < planned.rows ? `${planned.items} of ` : '');
  const source = $derived(
    isWholeSuite(task) || isBundled(task.data ?? '') ? 'Built-in, model-written' : (task.data ?? 'From the Hub'),
  );
  const benchmark = $derived(BENCHMARKS[task.benchmark]);
  const scorers = $derived(Object.keys(benchmark?.scorers ?? {}));
  const splits = $derived(task.data ? [] : Object.keys(benchmark?.splits ?? {}));
  const defaultShots = $derived(benchmark?.defaultShots(task.language) ?? 0);

  const learners = $derived(draft.study.stages.filter(({ learned }) => learned.includes(task.name)));
  const summary = $derived([
    benchmark?.title,
    planned && sampled + count(planned.rows, 'row'),
    learners.length > 0 && `learned at ${learners[0]!.name}${learners.length > 1 ? ' and later' : ''}`,
  ]);

  const change = (fields: Partial<Task>): Promise<void> => edit(changeTask(draft.study, position, fields));
  const form = new Form(() => task, change);
  const parseLanguage = (code: string): string => knownLanguage(code) ?? code.toLowerCase();
</script>

{#snippet chooser(noun: string, field: DataField)}
  <FileButton label="Choose a file of {noun}…" kind="file" onchoose={(files) => chooseData(position, field, files)} />
{/snippet}

<li class="line entry" aria-label="Task {task.name}">
  <div class="fill">
    <Fold title={task.name} aside={summary.filter(Boolean).join(' · ')}>
      <div class="row fields">
        <TextField label="Name" width={9} {...form.field('name')} />
        <SelectField label="Benchmark" width={9} options={TITLES} {...form.field('benchmark')} />
        <TextField label="Language" width={5} placeholder="e.g. en" {...form.optional('language', parseLanguage)} />
        {#if isPerplexity(task)}
          <TextField
            label="Window, tokens"
            width={7}
            placeholder={String(DEFAULT_WINDOW)}
            {...form.number('window', 2)}
          />
        {:else if !benchmark?.hasImages && !isAbility(task) && !isReplyLoss(task)}
          <TextField label="Shots" width={7} placeholder={String(defaultShots)} {...form.number('shots', 0)} />
        {/if}
        {#if splits.length > 1}<SelectField label="Split" width={7} options={splits} {...form.field('split')} />{/if}
        {#if splits.length > 1}
          <SelectField
            label="Sampling"
            width={13}
            options={{ rows: 'Rows: narrower intervals', runs: 'Runs: smaller download' }}
            {...form.field('sampling')}
          />
        {/if}
        {#if scorers.length > 1}<SelectField
            label="Scorer"
            width={7}
            options={scorers}
            {...form.field('scorer')}
          />{/if}
        {#if benchmark?.isGenerated}
          <TextField label="Answer, tokens" width={7} placeholder="default" {...form.number('maxTokens', 1)} />
        {/if}
        <TextField
          label="Limit"
          width={4}
          placeholder={String(draft.study.limit ?? 'all')}
          {...form.number('limit', 1)}
        />
      </div>

      <div class="row ends quiet">
        <div class="row" role="group" aria-label="Stages that learned {task.name}">
          {#if draft.study.stages.length > 0}Learned at{/if}
          {#each draft.study.stages as stage, index (index)}
            <label class="row tight learned">
              <input
                type="checkbox"
                checked={stage.learned.includes(task.name)}
                onchange={({ currentTarget }) => edit(setLearned(draft.study, index, task.name, currentTarget.checked))}
              />
              {stage.name}
            </label>
          {/each}
        </div>
        <p>{source}</p>
      </div>

      {#if task.data && benchmark?.takesQuestions}
        <div class="row quiet shots">
          <p>The questions come from {task.questions ?? 'the same file'}.</p>
          {@render chooser('questions', 'questions')}
        </div>
      {/if}

      {#if task.data && !isPerplexity(task) && (task.shots ?? defaultShots) > 0}
        <div class="row quiet shots">
          <p>Shots come from {task.shotData ?? 'the same file, never the item itself'}.</p>
          {@render chooser('shots', 'shotData')}
          {#if task.shotData}<button onclick={() => change({ shotData: undefined })}>
              Use the task’s own rows
            </button>{/if}
        </div>
      {/if}
    </Fold>
  </div>
  <RowButtons
    name={task.name}
    mayMoveUp={position > 0}
    onmoveup={() => edit(moveTaskUp(draft.study, position))}
    onremove={() => edit(removeTask(draft.study, position))}
  />
</li>

<style>
  .learned {
    color: var(--ink);
  }
  .shots :global(button) {
    height: 1.75rem;
    font-size: 0.8125rem;
  }
</style>
