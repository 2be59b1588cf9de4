<script lang="ts">
  import FileButton from '../parts/FileButton.svelte';
  import type { Workbench } from '../workbench.svelte';
  import TaskCard from './TaskCard.svelte';

  const { bench }: { bench: Workbench } = $props();
</script>

<section class="stack" aria-labelledby="tasks">
  <div>
    <h2 id="tasks">Tasks</h2>
    <p class="quiet">Each data file becomes a task, and every stage is scored on it.</p>
  </div>

  {#if bench.draft.tasks.length > 0}
    <ul class="stack">
      {#each bench.draft.tasks as task, position (position)}<TaskCard {bench} {task} {position} />{/each}
    </ul>
  {:else}
    <dl class="card quiet">
      <dt>Perplexity</dt>
      <dd>Held-out documents in a <code>text</code> column, or one in a .txt file</dd>
      <dt>Multiple choice</dt>
      <dd>Your own questions: <code>question</code>, <code>A</code>, <code>B</code>, … and <code>answer</code></dd>
      <dt>ARC</dt>
      <dd>ARC-Easy or ARC-Challenge in the original columns, or Okapi’s for German</dd>
    </dl>
  {/if}

  <div class="row">
    <FileButton label="Choose data files…" kind="files" onchoose={(files) => bench.drop(files)} />
    <span class="quiet">or drop CSV, JSON or JSON lines anywhere</span>
  </div>
</section>
