<script lang="ts">
  import { cellsLeft, objectionTo, sumSoFar } from '../../lessons/exercise';
  import type { Report } from '../../report/report';
  import type { Metric } from '../../report/working';
  import Matrix from '../scores/Matrix.svelte';
  import type { Lesson } from '../state/lesson.svelte';

  const { lesson, report }: { lesson: Lesson; report: Report } = $props();

  const ASKS: Record<Metric, string> = {
    average: 'Click each score that goes into Aₜ of the last stage.',
    forgetting: 'Now Fₜ of the last stage: click the peak of each older task.',
  };

  const { metric, picked } = $derived(lesson.exercise);
  let objection = $state<string>();
  const left = $derived(cellsLeft(report, metric, picked));

  function pick(stage: number, task = 0): void {
    objection = objectionTo(report, metric, [stage, task]);
    if (!objection) lesson.exercise = { metric, picked: [...picked.filter(([, own]) => own !== task), [stage, task]] };
  }

  function begin(next: Metric): void {
    [lesson.exercise, objection] = [{ metric: next, picked: [] }, undefined];
  }
</script>

<div class="card marked row ends">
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
