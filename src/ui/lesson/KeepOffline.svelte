<script lang="ts">
  import { size } from '../../common/words';
  import type { Lesson } from '../state/lesson.svelte';

  const { lesson }: { lesson: Lesson } = $props();

  const IDLE_MS = 3000;

  const { work, missingBytes } = $derived(lesson);

  $effect(() => void (!work && lesson.countMissingBytes()));

  // The step on show gets the network first.
  $effect(() => {
    if (work) return;
    const timer = setTimeout(() => lesson.keepIfSmall(), IDLE_MS);
    return () => clearTimeout(timer);
  });
</script>

<div class="row quiet">
  {#if missingBytes && work === 'keep'}
    <progress value={lesson.keptBytes} max={missingBytes} aria-label="Keeping it for offline use"></progress>
    <button class="link" onclick={() => lesson.stop()}>Stop</button>
  {:else if missingBytes}
    <button class="link" disabled={work !== undefined} onclick={() => lesson.keepOffline()}>
      Keep for offline use ({size(missingBytes)})
    </button>
  {:else if missingBytes === 0}
    <span role="status"><span aria-hidden="true">✓</span> Kept for offline use</span>
  {/if}
</div>
