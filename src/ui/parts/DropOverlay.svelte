<script lang="ts">
  import { filesOf } from '../files';
  import { drop } from '../state/drops.svelte';

  let isOver = $state(false);

  function over(event: DragEvent): void {
    isOver = event.dataTransfer?.types.includes('Files') ?? false;
    if (isOver) event.preventDefault();
  }

  async function ondrop(event: DragEvent): Promise<void> {
    over(event);
    if (!isOver) return;
    isOver = false;
    await drop(await filesOf(event));
  }
</script>

<svelte:window
  ondragenter={over}
  ondragover={over}
  ondragleave={(event) => (isOver &&= event.relatedTarget !== null)}
  {ondrop}
/>

{#if isOver}
  <div class="overlay">
    <p class="card">Drop checkpoints, data, images, a study, a result, predictions, logs or a matrix</p>
  </div>
{/if}

<style>
  .overlay {
    position: fixed;
    inset: 0.75rem;
    z-index: 3;
    display: grid;
    place-items: center;
    border: 2px dashed var(--accent);
    border-radius: 14px;
    background: color-mix(in srgb, var(--accent-wash) 88%, transparent);
    font-size: 1.125rem;
    font-weight: 600;
    pointer-events: none;
  }
</style>
