<script lang="ts">
  import type { Report } from '../../report/report';
  import { sum } from '../../common/numbers';
  import { count } from '../../common/words';
  import Needs from '../parts/Needs.svelte';
  import Notice from '../parts/Notice.svelte';
  import Remedies from '../parts/Remedies.svelte';
  import type { Workbench } from '../workbench.svelte';

  const { bench, report }: { bench: Workbench; report: Report } = $props();

  const cells = $derived(report.cells.flat());
  const isWaiting = $derived(bench.phase === 'waiting');
  const preview = $derived(isWaiting ? bench.preview : undefined);
</script>

<section class="card stack" aria-label="Unfinished run">
  <div class="row ends">
    <p>
      <strong>This run is not finished.</strong>
      {sum(cells.map(({ done }) => done))} of {count(sum(cells.map(({ total }) => total)), 'item')} are scored, and that work
      is kept.
    </p>
    {#if preview?.changed.length}
      <button class="primary" onclick={() => bench.run()}>Run with these files</button>
    {:else if !isWaiting || preview?.fault}
      <button class="primary" onclick={() => bench.takeUp('resume')}>Resume</button>
    {/if}
  </div>

  {#if preview?.needs.length}
    <p>A browser forgets dropped folders. Drop these again, under any name, and the run goes on by itself.</p>
    <Needs {bench} needs={preview.needs} />
  {:else if preview}
    <Notice kind="fault" texts={preview.fault ? [preview.fault] : []} />
    {#if preview.remedy?.mayNeedToken}<Remedies {bench} remedy={{ mayNeedToken: true }} />{/if}
    <Notice
      kind="warning"
      texts={preview.changed.map(
        (name) => `${name} has other content than in this run. Supply the earlier one, or run anew with it.`,
      )}
    />
  {:else if isWaiting}
    <p class="quiet">Checking the files…</p>
  {/if}
</section>

<style>
  section {
    border-color: var(--accent);
  }
</style>
