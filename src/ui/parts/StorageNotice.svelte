<script lang="ts">
  import type { StorageTrouble } from '../../worker/stores';
  import type { WorkerLink } from '../worker-link.svelte';
  import Notice from './Notice.svelte';

  const { worker }: { worker: WorkerLink } = $props();

  const IN_MEMORY = 'All still works, but nothing outlasts this tab: use “Save result” for what you want to keep.';
  const TEXTS: Record<StorageTrouble, string> = {
    refused: `This browser does not let Ebbline store anything. ${IN_MEMORY}`,
    newer: `A newer release of Ebbline wrote this browser’s storage, so it is left untouched. Update Ebbline to see it again. ${IN_MEMORY}`,
    blocked: 'Waiting for another tab, in which an older release of Ebbline is running. Let it finish, or close it.',
    cleared:
      'The browser has cleared Ebbline’s storage, and earlier results with it. Use “Save result” for the one on show. Anything else is fetched, computed or asked for again.',
    unsaved:
      'Your latest change could not be stored, and lasts only while this tab is open. Save it as a file, or look under “Storage and Hub”.',
  };
</script>

{#if worker.trouble}
  <Notice kind="warning" texts={[TEXTS[worker.trouble]]} ondismiss={() => (worker.trouble = undefined)} />
{/if}
