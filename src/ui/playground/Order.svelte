<script lang="ts">
  import { tick } from 'svelte';
  import { tasksToLearn, type Settings, type TaskName } from '../../playground/settings';
  import TaskMark from './TaskMark.svelte';
  import { LOOKS } from './tasks';

  const { settings, onorder }: { settings: Settings; onorder: (order: TaskName[]) => void } = $props();

  const { order, base } = $derived(settings);
  const unused = $derived(tasksToLearn(base).filter((task) => !order.includes(task)));
  let frame: HTMLElement;
  let rows: HTMLElement;
  let dragged = $state<TaskName>();

  const without = (task: TaskName): TaskName[] => order.filter((other) => other !== task);
  const movedTo = (task: TaskName, place: number): TaskName[] => without(task).toSpliced(place, 0, task);

  /** The button that was pressed moves or goes, so the focus follows its task. */
  async function change(next: TaskName[], task: TaskName, direction = ''): Promise<void> {
    onorder(next);
    await tick();
    const buttons = [...frame.querySelectorAll<HTMLElement>(`[data-task="${task}"] button:enabled`)];
    (buttons.find(({ dataset }) => dataset.direction === direction) ?? buttons[0])?.focus();
  }

  function drag({ clientY }: PointerEvent): void {
    if (!dragged) return;
    const { top, height } = rows.getBoundingClientRect();
    const place = Math.max(0, Math.min(order.length - 1, Math.floor((order.length * (clientY - top)) / height)));
    if (order[place] !== dragged) onorder(movedTo(dragged, place));
  }
</script>

<svelte:window
  onpointermove={drag}
  onpointerup={() => (dragged = undefined)}
  onpointercancel={() => (dragged = undefined)}
/>

<div class="field" role="group" aria-labelledby="order" bind:this={frame}>
  <span id="order">Order of tasks</span>
  <ol bind:this={rows}>
    {#each order as task, place (task)}
      <li class={['line', { dragged: task === dragged }]} data-task={task}>
        <!-- The buttons beside it do the same by keyboard. -->
        <span
          class="line fill handle"
          role="presentation"
          title={LOOKS[task].aim}
          onpointerdown={({ button }) => button === 0 && (dragged = task)}
        >
          <span class="line grip quiet numbers">{place + 1}<TaskMark {task} /></span>{task}
        </span>
        <button
          class="plain"
          data-direction="earlier"
          aria-label="Move {task} earlier"
          disabled={place === 0}
          onclick={() => change(movedTo(task, place - 1), task, 'earlier')}
        >
          ↑
        </button>
        <button
          class="plain"
          data-direction="later"
          aria-label="Move {task} later"
          disabled={place === order.length - 1}
          onclick={() => change(movedTo(task, place + 1), task, 'later')}
        >
          ↓
        </button>
        <button
          class="plain"
          aria-label="Remove {task}"
          disabled={order.length === 1}
          onclick={() => change(without(task), task)}
        >
          ✕
        </button>
      </li>
    {/each}
  </ol>
  <div class="row tight">
    {#each unused as task (task)}
      <span data-task={task}>
        <button
          class="add"
          aria-label="Add {task}"
          title={LOOKS[task].aim}
          onclick={() => change([...order, task], task)}
        >
          + {task}
        </button>
      </span>
    {/each}
  </div>
</div>

<style>
  li {
    gap: 0;
    margin-bottom: 0.25rem;
    border: 1px solid var(--field);
    border-radius: 6px;
    background: var(--card);
    color: var(--ink);
    font-size: 0.9375rem;
  }
  .dragged {
    border-color: var(--accent);
    background: var(--accent-wash);
  }
  .handle {
    align-self: stretch;
    gap: 0.4rem;
    white-space: nowrap;
    cursor: grab;
    -webkit-user-select: none;
    user-select: none;
  }
  /* A finger drags a task by its number and its mark, and scrolls the page anywhere else. */
  .grip {
    align-self: stretch;
    gap: inherit;
    padding-left: 0.55rem;
    touch-action: none;
  }
  li button {
    width: 1.7rem;
    height: 2rem;
    padding: 0;
  }
  .add {
    height: 1.75rem;
    padding: 0 0.5rem;
    border-style: dashed;
    background: none;
    color: var(--quiet);
    font-size: 0.8125rem;
  }
  @media (pointer: coarse) {
    li button {
      width: 2.25rem;
      height: 2.25rem;
    }
  }
</style>
