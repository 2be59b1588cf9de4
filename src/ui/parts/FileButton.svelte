<script lang="ts">
  import type { DroppedFile } from '../../data/drop';
  import { filesOf } from '../files';
  import { drop } from '../state/drops.svelte';

  interface Props {
    label: string;
    kind: 'folder' | 'file' | 'files';
    /** By default the files are treated as a drop. */
    onchoose?: (files: DroppedFile[]) => unknown;
  }
  const { label, kind, onchoose = drop }: Props = $props();

  let input: HTMLInputElement;

  async function choose(event: Event): Promise<void> {
    const files = await filesOf(event);
    // Choosing the same file again, after fixing it, must count as a change.
    input.value = '';
    // An empty choice is reported as an empty drop is.
    (files.length > 0 ? onchoose : drop)(files);
  }
</script>

<button type="button" onclick={() => input.click()}>{label}</button>
<input
  bind:this={input}
  type="file"
  hidden
  multiple={kind === 'files'}
  webkitdirectory={kind === 'folder'}
  onchange={choose}
/>
