<script lang="ts">
  import type { ReadyStudy } from '../../lessons/walk';
  import type { Workbench } from '../workbench.svelte';

  const { bench, studies }: { bench: Workbench; studies: ReadyStudy[] } = $props();
</script>

<ul class="stack">
  {#each studies as { title, note, study } (title)}
    <li class="card row ends">
      <div>
        <h3>{title}</h3>
        <p class="quiet">{note}</p>
      </div>
      <button aria-label="Open the study: {title}" onclick={() => bench.openStudy(study)}>Open the study</button>
    </li>
  {/each}
</ul>

<style>
  div {
    flex: 1 1 18rem;
  }
</style>
