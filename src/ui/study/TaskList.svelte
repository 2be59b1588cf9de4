<script lang="ts">
  import { addBenchmark, restOfPaperTable } from '../../tasks/presets';
  import FileButton from '../parts/FileButton.svelte';
  import { draft } from '../state/draft.svelte';
  import { edit } from '../state/editing';
  import AddBenchmark from './AddBenchmark.svelte';
  import TaskCard from './TaskCard.svelte';

  const rest = $derived(restOfPaperTable(draft.study));
</script>

<section class="stack" aria-labelledby="tasks">
  <div>
    <h2 id="tasks">Tasks</h2>
    <p class="quiet">Every stage is scored on each. Take a public benchmark, or make a task of your own file.</p>
  </div>

  {#if draft.study.tasks.length > 0}
    <ul class="stack">
      {#each draft.study.tasks as task, position (position)}<TaskCard {task} {position} />{/each}
    </ul>
  {:else}
    <dl class="card quiet">
      <dt>Perplexity</dt>
      <dd>Held-out documents in a <code>text</code> column, or one in a .txt file</dd>
      <dt>Multiple choice</dt>
      <dd>Your own questions: <code>question</code>, <code>A</code>, <code>B</code>, … and <code>answer</code></dd>
      <dt>Free answers</dt>
      <dd>Your own <code>question</code> and <code>answer</code>, which the model must write itself</dd>
      <dt>Images</dt>
      <dd>
        A folder of images with a table: <code>image</code>, and <code>caption</code> or <code>question</code> and
        <code>answer</code>
      </dd>
    </dl>
  {/if}

  <div class="row">
    <AddBenchmark />
    {#if rest.length > 0}
      <button onclick={() => edit(rest.reduce(addBenchmark, draft.study))}>Add the paper’s whole table</button>
    {/if}
    <FileButton label="Choose data files…" kind="files" />
    <FileButton label="Choose a folder of images…" kind="folder" />
    <span class="quiet">or drop them anywhere</span>
  </div>
</section>
