<script lang="ts">
  import { cellsLeft, objectionTo, sumSoFar } from '../../lessons/exercise';
  import type { Report } from '../../report/report';
  import type { Metric, Place } from '../../report/working';
  import Matrix from '../result/Matrix.svelte';

  const { report }: { report: Report } = $props();

  const ASKS: Record<Metric, string> = {
    average: 'Click each score that goes into Aₜ of the last stage.',
    forgetting: 'Now Fₜ of the last stage: click the peak of each older task.',
  };

  let metric = $state<Metric>('average');
  let picked = $state.raw<Place[]>([]);
  let objection = $state<string>();
  const left = $derived(cellsLeft(report, metric, picked));

  function pick(stage: number, task = 0): void {
    objection = objectionTo(report, metric, [stage, task]);
    if (!objection) picked = [...picked.filter(([, own]) => own !== task), [stage, task]];
  }

  function begin(next: Metric): void {
    [metric, picked, objection] = [next, [], undefined];
  }
</script>

<div class="card marked row ends pinned">
  <div class="fill wide" aria-live="polite">
    <p class={{ bad: objection }}>
      {objection ?? (left.length > 0 ? ASKS[metric] : 'That is the figure that the report gives.')}
    </p>
    <p class="sum numbers">{metric === 'average' ? 'A' : 'F'}<sub>t</sub> = {sumSoFar(report, metric, picked)}</p>
  </div>
  <button onclick={() => (left[0] ? pick(...left[0]) : begin(metric === 'average' ? 'forgetting' : 'average'))}>
    {left.length > 0 ? 'Show me one' : metric === 'average' ? 'Go on to Fₜ' : 'Start again'}
  </button>
</div>
<Matrix {report} {picked} onpick={pick} />

<style>
  .sum {
    font-size: 1.0625rem;
    font-weight: 600;
  }
</style>
