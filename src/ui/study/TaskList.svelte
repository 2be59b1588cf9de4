<script lang="ts">
  import { count } from '../../common/words';
  import { EVERYDAY_ITEMS } from '../../study/study';
  import { addBenchmark, restOfPaperTable } from '../../tasks/presets';
  import FileButton from '../parts/FileButton.svelte';
  import Fold from '../parts/Fold.svelte';
  import { draft } from '../state/draft.svelte';
  import { edit } from '../state/editing';
  import AddBenchmark from './AddBenchmark.svelte';
  import TaskCard from './TaskCard.svelte';

  const { tasks } = $derived(draft.study);
  /** After a run, the study lists each ability of the suite as a task of its own. */
  const suite = $derived(tasks.filter(({ data }) => data?.startsWith(EVERYDAY_ITEMS)));
  const rest = $derived(restOfPaperTable(draft.study));
</script>

<section class="stack" aria-labelledby="tasks">
  <div>
    <h2 id="tasks">Tasks</h2>
    <p class="quiet">Every stage is scored on each. Take a public benchmark, or drop a file of your own.</p>
  </div>

  {#if tasks.length > 0}
    <ul class="card divided entries">
      {#each tasks as task, position (position)}
        {#if !suite.includes(task)}<TaskCard {task} {position} />{/if}
      {/each}
      {#if suite.length > 0}
        <li>
          <Fold title="Everyday abilities" aside={count(suite.length, 'built-in task')}>
            <ul class="divided suite">
              {#each suite as task (task.name)}<TaskCard {task} position={tasks.indexOf(task)} />{/each}
            </ul>
          </Fold>
        </li>
      {/if}
    </ul>
  {:else}
    <Fold title="What your own file can hold">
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
    </Fold>
  {/if}

  <div class="row">
    <AddBenchmark />
    {#if rest.length > 0}
      <button onclick={() => edit(rest.reduce(addBenchmark, draft.study))}>Add the paper’s whole table</button>
    {/if}
    <FileButton label="Choose data files…" kind="files" />
    <FileButton label="Choose a folder of images…" kind="folder" />
  </div>
</section>

<style>
  .suite {
    padding-left: 1rem;
  }
</style>
