<script lang="ts">
  import Matrix from '../scores/Matrix.svelte';
  import type { Lesson } from '../state/lesson.svelte';
  import { describeUnfinished } from '../wording';

  const { lesson }: { lesson: Lesson } = $props();

  const { own, work } = $derived(lesson);
  const stopped = $derived(!work && own?.report.isComplete === false ? own.report : undefined);
</script>

<div class="row">
  <button class="primary" disabled={work !== undefined} onclick={() => lesson.run()}>
    {stopped ? 'Resume' : 'Run it on this machine'}
  </button>
  <p class="quiet fill wide" role="status">
    {stopped ? `This run is not finished. ${describeUnfinished(stopped)}` : lesson.walk.download}
  </p>
</div>
{#if own}<Matrix report={own.report} activity={lesson.progress?.activity} />{/if}
