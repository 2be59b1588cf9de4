<script lang="ts">
  import type { DroppedFile } from '../../data/drop';
  import { filesOf } from '../files';

  interface Props {
    label: string;
    kind: 'folder' | 'file' | 'files';
    onchoose: (files: DroppedFile[]) => void;
  }
  const { label, kind, onchoose }: Props = $props();

  let input: HTMLInputElement;

  async function choose(event: Event): Promise<void> {
    const files = await filesOf(event);
    // Choosing the same file again, after mending it, must count as a change.
    input.value = '';
    onchoose(files);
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
