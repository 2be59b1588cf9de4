<script lang="ts">
  import type { ResultView } from '../../report/view';
  import ResultPage from '../result/ResultPage.svelte';
  import type { Lesson } from '../state/lesson.svelte';
  import { page } from '../state/page.svelte';
  import { places } from '../state/place.svelte';

  const { lesson, view }: { lesson: Lesson; view: ResultView } = $props();
</script>

<ResultPage {view}>
  {#snippet heading()}
    <div class="row tight" role="group" aria-label="Sequences on show">
      {#each Object.entries(lesson.walk.cuts) as [name, cut] (name)}
        <button
          aria-pressed={cut.view.id === view.id}
          onclick={() => (page.showCut(lesson, name), places.go({ id: cut.view.id, part: 'Summary' }))}
        >
          {cut.label}
        </button>
      {/each}
    </div>
  {/snippet}
</ResultPage>

<style>
  div {
    margin-bottom: 0.25rem;
  }
</style>
