<script lang="ts">
  import type { Highlight } from '../../report/highlights';
  import type { Report } from '../../report/report';
  import LostWords from '../items/LostWords.svelte';
  import type { OnPick } from '../result/picking';
  import Example from './Example.svelte';

  const { report, highlights, onpick }: { report: Report; highlights: Highlight[]; onpick: OnPick } = $props();
</script>

<ul aria-label="Examples">
  {#each highlights as { task, from, to, isLoss, example, words } (task)}
    {const name = $derived(report.study.tasks[task]!.name)}
    <li class="card stack snug">
      <h2 class={isLoss ? 'bad' : 'accent'}>
        <span aria-hidden="true">{isLoss ? '▼' : '▲'}</span>
        {isLoss ? 'Worse' : 'Better'} at {name}
      </h2>
      {#if example}<Example {example} {isLoss} />{:else if words}<LostWords {words} />{/if}
      <p>
        <button
          class="link small"
          aria-label="See all on {name}"
          onclick={() => onpick(to, task, from, isLoss ? 'forgotten' : 'learned')}
        >
          See all
        </button>
      </p>
    </li>
  {/each}
</ul>

<style>
  ul {
    display: grid;
    grid-template-columns: repeat(auto-fit, minmax(min(19rem, 100%), 1fr));
    gap: 1rem;
  }
  li {
    grid-template-rows: auto 1fr auto;
    align-items: start;
  }
  h2 {
    font-size: 0.9375rem;
  }
  h2 span {
    font-size: 0.75rem;
  }
  button.link {
    font-size: 0.875rem;
  }
</style>
