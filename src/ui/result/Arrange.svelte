<script lang="ts">
  import { isAllImported, isScoredElsewhere, type Provenance } from '../../result/result';
  import { isImportedTask, isLowerBetter, type Study } from '../../study/study';
  import { revise } from '../state/result';
  import StageOrder from './StageOrder.svelte';

  const { study, provenance }: { study: Study; provenance: Provenance } = $props();

  const { stages, tasks } = $derived(study);
  /** A study of predictions takes its names from its files, so only imported scores can be renamed. */
  const mayRename = $derived(isScoredElsewhere(provenance));

  async function rename(kind: 'stage' | 'task', from: string, input: HTMLInputElement): Promise<void> {
    await revise({ rename: { kind, from, to: input.value.trim() } });
    // A new name gets a new field, so this one remains only if the name was turned down.
    input.value = from;
  }

  function learnAt(task: string, learner: string): Promise<void> {
    return revise({
      learned: stages.map(({ name, learned }) => [
        name,
        [...learned.filter((other) => other !== task), ...(name === learner ? [task] : [])],
      ]),
    });
  }
</script>

<div class="row top">
  {#if isAllImported(provenance)}
    <div class="stack tight">
      <h3>Stages, first to last</h3>
      <StageOrder
        names={stages.map(({ name }) => name)}
        onorder={stages.some(({ after }) => after) ? undefined : (order) => revise({ order })}
        onrename={mayRename ? (from, input) => rename('stage', from, input) : undefined}
      />
    </div>
  {/if}
  <div class="tasks narrow">
    <h3>Tasks</h3>
    <span class="quiet" aria-hidden="true">Learned at</span>
    <span class="quiet" aria-hidden="true">Better when</span>
    {#each tasks.filter((_, task) => !provenance.tasks[task]!.isPart) as task (task.name)}
      {const name = $derived(task.name)}
      {#if mayRename}<input
          aria-label="Name of the task {name}"
          value={name}
          spellcheck="false"
          onchange={({ currentTarget }) => rename('task', name, currentTarget)}
        />{:else}<p>{name}</p>{/if}
      <select
        aria-label="{name} was learned at"
        value={stages.find(({ learned }) => learned.includes(name))?.name ?? ''}
        onchange={({ currentTarget }) => learnAt(name, currentTarget.value)}
      >
        <option value="">no stage</option>
        {#each stages as stage (stage.name)}<option value={stage.name}>{stage.name}</option>{/each}
      </select>
      <select
        aria-label="{name} is better when"
        value={isLowerBetter(task) ? 'lowerIsBetter' : 'higherIsBetter'}
        disabled={!isImportedTask(task)}
        onchange={({ currentTarget }) => revise({ [currentTarget.value]: [name] })}
      >
        <option value="higherIsBetter">higher</option>
        <option value="lowerIsBetter">lower</option>
      </select>
    {/each}
  </div>
</div>

<style>
  .top {
    gap: 1.25rem 3rem;
  }
  .stack {
    flex: 0 1 22rem;
  }
  .tasks {
    display: grid;
    flex: 1 1 22rem;
    grid-template-columns: minmax(0, 3fr) minmax(0, 3fr) minmax(5.5rem, 1.5fr);
    align-items: baseline;
    gap: 0.35rem 0.5rem;
  }
</style>
