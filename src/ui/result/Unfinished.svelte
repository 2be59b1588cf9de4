<script lang="ts">
  import type { Report } from '../../report/report';
  import Needs from '../parts/Needs.svelte';
  import Notice from '../parts/Notice.svelte';
  import Remedies from '../parts/Remedies.svelte';
  import { resumeResult } from '../state/editing';
  import { run } from '../state/run.svelte';
  import { servers } from '../state/servers.svelte';
  import ServerConnection from '../study/ServerConnection.svelte';
  import { describeUnfinished } from '../wording';

  const { report }: { report: Report } = $props();

  const isWaiting = $derived(run.phase === 'waiting');
  const preview = $derived(isWaiting ? run.preview : undefined);
</script>

<section class="card marked stack" aria-label="Unfinished run">
  <div class="row ends">
    <p>
      <strong>This run is not finished.</strong>
      {describeUnfinished(report)}
    </p>
    {#if preview?.changed.length}
      <button class="primary" onclick={() => run.start()}>Run with these files</button>
    {:else if !isWaiting || preview?.fault}
      <button class="primary" onclick={resumeResult}>Resume</button>
    {/if}
  </div>

  {#each isWaiting ? servers.endpoints : [] as endpoint (endpoint)}<ServerConnection {endpoint} />{/each}
  {#if preview?.needs.length}
    <p>A browser forgets dropped folders. Drop these again, under any name, and the run goes on by itself.</p>
    <Needs needs={preview.needs} />
  {:else if preview}
    <Notice isFault text={preview.fault} />
    {#if preview.remedy?.mayNeedToken}<Remedies remedy={{ mayNeedToken: true }} />{/if}
    <Notice
      text={preview.changed.map(
        (name) => `${name} has other content than in this run. Supply the earlier one, or run anew with it.`,
      )}
    />
  {:else if isWaiting}
    <p class="quiet">Checking the files…</p>
  {/if}
</section>
