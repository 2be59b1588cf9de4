<script lang="ts">
  import type { Need } from '../../worker/workspace';
  import { drop } from '../state/drops.svelte';
  import FileButton from './FileButton.svelte';

  const { needs }: { needs: readonly Need[] } = $props();
</script>

<ul class="stack tight" aria-label="Files that are needed">
  {#each needs as need (need.kind + need.reference)}
    <li class="row">
      <FileButton label="Choose {need.kind}…" kind={need.kind} onchoose={(files) => drop(files, { need })} />
      <code>{need.reference}</code>
    </li>
  {/each}
</ul>
