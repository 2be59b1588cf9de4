<script lang="ts">
  import type { DeviceKind } from '../../requests/engine';
  import { size } from '../../common/words';
  import type { Classroom } from './classroom.svelte';

  const { classroom, device }: { classroom: Classroom; device: DeviceKind } = $props();

  /** Undefined where it cannot be told. */
  let missing = $state<number>();
  let received = $state(0);

  $effect(() => {
    if (classroom.work) return;
    classroom.bytesToKeep(device).then(
      (bytes) => ([missing, received] = [bytes, 0]),
      () => (missing = undefined),
    );
  });

  const keep = (): Promise<void> => classroom.keep(device, (count) => void (received += count));
</script>

<div class="row quiet">
  {#if missing && classroom.work === 'keep'}
    <progress value={received} max={missing} aria-label="Keeping it for offline use"></progress>
    <button class="link" onclick={() => classroom.stop()}>Stop</button>
  {:else if missing}
    <button class="link" disabled={classroom.work !== undefined} onclick={keep}>
      Keep for offline use ({size(missing)})
    </button>
  {:else if missing === 0}
    <span role="status"><span aria-hidden="true">✓</span> Kept for offline use</span>
  {/if}
</div>

<style>
  div {
    min-height: 1.5rem;
    font-size: 0.8125rem;
  }
  progress {
    flex: 1;
    accent-color: var(--accent);
  }
</style>
