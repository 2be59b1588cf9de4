<script lang="ts">
  import { isGguf } from '../../data/references';
  import type { Need } from '../../worker/workspace';
  import { drop } from '../state/drops.svelte';
  import FileButton from './FileButton.svelte';

  const { needs }: { needs: readonly Need[] } = $props();

  const kindOf = ({ reference, kind }: Need): Need['kind'] => (isGguf(reference) ? 'file' : kind);
</script>

<ul class="stack tight narrow" aria-label="Files that are needed">
  {#each needs as need (need.kind + need.reference)}
    <li class="line ends">
      <code class="small">{need.reference}</code>
      <FileButton label="Choose {kindOf(need)}…" kind={kindOf(need)} onchoose={(files) => drop(files, { need })} />
    </li>
  {/each}
</ul>

<style>
  li :global(button) {
    flex: none;
  }
</style>
