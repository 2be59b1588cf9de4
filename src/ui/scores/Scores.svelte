<script lang="ts">
  import type { Report } from '../../report/report';
  import type { Activity } from '../../run/progress';
  import type { OnPick } from '../result/picking';
  import Matrix from './Matrix.svelte';
  import TransferTable from './TransferTable.svelte';

  const props: { report: Report; tasks?: number[]; activity?: Activity; onpick?: OnPick } = $props();
</script>

{#if props.report.transfer}<TransferTable report={props.report} />{/if}
<Matrix {...props} />
