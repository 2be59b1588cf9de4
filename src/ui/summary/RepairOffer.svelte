<script lang="ts">
  import type { Repairable } from '../../report/repairable';
  import { repairResult } from '../state/editing';

  const { repairable }: { repairable: Repairable[] } = $props();
</script>

{#if repairable.some(({ isTaught }) => isTaught)}
  <p class="row">
    <button class="primary" onclick={repairResult}>Repair</button>
    <span class="quiet fill wide">
      Tries to win back what was forgotten and keep what was learned, on this machine.
    </span>
  </p>
{:else if repairable.length > 0}
  <p class="quiet">
    A repair could try to win this back, but it needs to know what to keep. Add an eval file with held-out rows of the
    task that "{repairable[0]!.name}" was trained on, and run again.
  </p>
{/if}
