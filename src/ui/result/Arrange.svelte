<script lang="ts">
  import type { Study } from '../../study/study';
  import SelectField from '../parts/SelectField.svelte';
  import type { Workbench } from '../workbench.svelte';

  const { bench, study, mayReorder }: { bench: Workbench; study: Study; mayReorder: boolean } = $props();

  const { stages, tasks } = $derived(study);
  const options = $derived([['', 'no stage'] as const, ...stages.map(({ name }) => [name, name] as const)]);

  function moveUp(position: number): Promise<void> {
    return bench.results.revise({ order: [...stages.keys()].toSpliced(position - 1, 2, position, position - 1) });
  }

  function learnAt(task: string, learner: string): Promise<void> {
    return bench.results.revise({
      learned: stages.map(({ name, learned }) => [
        name,
        [...learned.filter((other) => other !== task), ...(name === learner ? [task] : [])],
      ]),
    });
  }
</script>

{#if mayReorder}
  <ol class="row" aria-label="Order of the stages">
    {#each stages as { name }, position (name)}
      <li>
        {#if position > 0}<button
            class="plain"
            aria-label="Move {name} earlier"
            title="Swap these two"
            onclick={() => moveUp(position)}
          >
            ⇄
          </button>{/if}
        {name}
      </li>
    {/each}
  </ol>
{/if}
<div class="learners">
  {#each tasks as { name } (name)}
    <SelectField
      label="{name} was learned at"
      width="11rem"
      value={stages.find(({ learned }) => learned.includes(name))?.name ?? ''}
      {options}
      oncommit={(learner) => learnAt(name, learner)}
    />
  {/each}
</div>

<style>
  ol {
    margin: 0;
    padding: 0;
    gap: 0.25rem;
    list-style: none;
  }
  .learners {
    display: grid;
    grid-template-columns: repeat(auto-fill, minmax(11rem, 1fr));
    align-items: end;
    gap: 0.5rem 0.75rem;
    overflow-wrap: anywhere;
  }
</style>
