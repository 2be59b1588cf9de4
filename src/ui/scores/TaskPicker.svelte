<script lang="ts">
  import { count } from '../../common/words';
  import { tasksWhere, type Report } from '../../report/report';
  import Fold from '../parts/Fold.svelte';

  const { report, tasks, onchoose }: { report: Report; tasks: number[]; onchoose: (tasks: number[]) => void } =
    $props();

  /** With fewer tasks than this, all fit on the screen. */
  const MANY = 9;

  let search = $state('');
  let isOpen = $state(false);
  const found = $derived(tasksWhere(report, (_, { name }) => name.toLowerCase().includes(search.trim().toLowerCase())));
  const groups = $derived({
    Tasks: found.filter((task) => !report.tasks[task]!.isPart),
    'Parts of groups, and second scores': found.filter((task) => report.tasks[task]!.isPart),
  });

  function show(changed: number[], isShown: boolean): void {
    onchoose(tasksWhere(report, (task) => (changed.includes(task) ? isShown : tasks.includes(task))));
  }
</script>

{#if report.tasks.length >= MANY || tasks.length < report.tasks.length}
  <Fold title="Pick tasks" aside="{tasks.length} of {count(report.tasks.length, 'task')} on show" bind:isOpen>
    {#if isOpen}
      <div class="card stack">
        <input type="search" aria-label="Find a task" placeholder="Find a task" bind:value={search} />
        {#each Object.entries(groups).filter(([, own]) => own.length > 0) as [title, own] (title)}
          <fieldset class="stack tight">
            <legend class="row">
              <b>{title}</b>
              <button class="link" onclick={() => show(own, true)}>Show all {own.length}</button>
              <button class="link" onclick={() => show(own, false)}>Hide all</button>
            </legend>
            <div class="choices">
              {#each own as task (task)}
                <label class="line tight">
                  <input
                    type="checkbox"
                    checked={tasks.includes(task)}
                    onchange={({ currentTarget }) => show([task], currentTarget.checked)}
                  />
                  {report.study.tasks[task]!.name}
                </label>
              {/each}
            </div>
          </fieldset>
        {/each}
      </div>
    {/if}
  </Fold>
{/if}

<style>
  [type='search'] {
    max-width: 20rem;
  }
  .choices {
    display: grid;
    grid-template-columns: repeat(auto-fill, minmax(min(19rem, 100%), 1fr));
    grid-auto-rows: max-content;
    gap: 0 1rem;
    max-height: 18rem;
    overflow-y: auto;
    font-size: 0.875rem;
  }
  label {
    min-height: 1.6rem;
    padding-left: 3px;
    overflow-wrap: anywhere;
  }
</style>
