<script lang="ts">
  import type { Need } from '../../worker/workspace';
  import type { Workbench } from '../workbench.svelte';
  import FileButton from './FileButton.svelte';

  const { bench, needs }: { bench: Workbench; needs: readonly Need[] } = $props();
</script>

<ul class="stack" aria-label="Files that are needed">
  {#each needs as need (need.kind + need.reference)}
    <li class="row">
      <FileButton label="Choose {need.kind}…" kind={need.kind} onchoose={(files) => bench.drop(files, need)} />
      <code>{need.reference}</code>
    </li>
  {/each}
</ul>

<style>
  ul {
    gap: 0.4rem;
  }
  code {
    overflow-wrap: anywhere;
  }
</style>
