<script lang="ts">
  import type { Report } from '../../report/report';
  import { describeShots, describeWindows, itemCount } from '../../report/wording';
  import { describeDevice } from '../../requests/engine';
  import { isAllImported, isScoredElsewhere, type Provenance } from '../../result/result';
  import { isAllServed } from '../../study/endpoints';
  import { isPerplexity } from '../../study/study';
  import { count, list } from '../../common/words';

  const { report, provenance }: { report: Report; provenance: Provenance } = $props();

  const { stages, tasks, seed } = $derived(report.study);
  const short = (hash: string): string => hash.slice(0, 12);

  /** Each clause has its comma before it. */
  function settingsOf(column: number): string {
    const shots = describeShots(provenance, column);
    const asking = isPerplexity(tasks[column]!)
      ? describeWindows(report, provenance, column)
      : shots && `with ${shots}`;
    return [provenance.tasks[column]!.split, asking].map((clause) => (clause ? `, ${clause}` : '')).join('');
  }
</script>

<section class="stack" aria-labelledby="origins">
  <h2 id="origins">How these numbers were made</h2>
  <dl class="card quiet">
    {#each provenance.stages as { sources, rounding, devices, endpoint }, stage (stage)}
      {const merge = $derived(stages[stage]!.merge)}
      <dt>{stages[stage]!.name}</dt>
      <dd>
        {#if merge}A {merge.method} merge of {list(merge.of)}{merge.weight === undefined ? '' : ` at ${merge.weight}`},
          from:{/if}
        {#each sources as { reference, revision, files }, source (source)}
          {const hashes = $derived(
            files.filter(({ name }) => !/\.(json|jinja)$/.test(name)).map(({ sha256 }) => short(sha256)),
          )}
          <div>
            {reference}{revision ? ` at commit ${revision.slice(0, 7)}` : ''}{#if hashes.length > 0}, SHA-256 <code>
                {hashes.join(', ')}
              </code>{/if}
          </div>
        {/each}
        {#if endpoint}Its quantization is {rounding}.{:else if rounding}An export with its own quantization: {rounding}.{/if}
        {#if devices.length > 0}Run with {list(
            devices.map((device) => `${describeDevice(device)} on ${device.runtime}`),
          )}.{/if}
      </dd>
    {/each}
    {#each isScoredElsewhere(provenance) ? [] : provenance.tasks as { data }, column (column)}
      {const task = $derived(tasks[column]!)}
      {const total = $derived(itemCount(report, column))}
      <dt>{task.name}</dt>
      <dd>
        {task.benchmark} on {total < data.rows ? `${total} of the` : 'all'}
        {count(data.rows, 'row')} of {data.name} (<code>{short(data.sha256)}</code>){settingsOf(column)}.
      </dd>
    {/each}
    <dt>Ebbline</dt>
    <dd>
      Version {provenance.versions.ebbline}{!isAllImported(provenance)
        ? `, with ${isAllServed(report.study) ? '' : `weights at ${provenance.precision} and `}the sample seed ${seed}`
        : ''}.
    </dd>
  </dl>
</section>
