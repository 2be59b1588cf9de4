<script lang="ts">
  import type { Report } from '../../report/report';
  import { range } from '../../common/numbers';
  import type { ItemHistory, ItemQuery } from '../../result/items/browse';
  import ItemAnswers from './ItemAnswers.svelte';
  import ItemImage from './ItemImage.svelte';
  import ShadedText from './ShadedText.svelte';

  const { report, item, query }: { report: Report; item: ItemHistory; query: ItemQuery } = $props();

  /** With more stages than this, only the two compared are shown until the reader asks for all. */
  const FEW_STAGES = 6;

  const { stages } = $derived(report.study);
  const hasMany = $derived(stages.length > FEW_STAGES);
  let showsAll = $state(false);
  let showsPrompt = $state(false);
  const columns = $derived(hasMany && !showsAll ? [...new Set([query.from, query.to])] : range(stages.length));

  /** A VQA item has the answers of ten people, so equal ones are counted. */
  const references = $derived(
    [...new Set(item.references)].map((text) => {
      const times = item.references.filter((other) => other === text).length;
      return times > 1 ? `${text} (${times})` : text;
    }),
  );
</script>

<li class="card row top" aria-label="Item {item.id}">
  {#if item.image}<ItemImage image={item.image} />{/if}
  <div class="stack snug fill wide">
    {#if item.tokens}
      <ShadedText tokens={item.tokens} />
    {:else}
      <p class="question">{item.question}</p>
    {/if}
    <ItemAnswers {report} {item} {columns} {query} />
    {#if references.length > 0 && !item.choices}
      <p class="quiet">Reference{references.length > 1 ? 's' : ''}: {references.join(' · ')}</p>
    {/if}
    <div class="row quiet">
      <span>Item {item.id}</span>
      {#if item.prompts.length > 0}
        <button class="link" aria-expanded={showsPrompt} onclick={() => (showsPrompt = !showsPrompt)}>
          Exact prompt
        </button>
      {/if}
      {#if hasMany}
        <button class="link" aria-expanded={showsAll} onclick={() => (showsAll = !showsAll)}>
          All {stages.length} stages
        </button>
      {/if}
    </div>
    {#if showsPrompt}
      {#each item.prompts as prompt, index (index)}<pre class="small">{prompt}</pre>{/each}
    {/if}
  </div>
</li>

<style>
  li {
    gap: 0.75rem 1.25rem;
  }
  .question {
    font-weight: 550;
    white-space: pre-line;
  }
  pre {
    padding: 0.6rem 0.75rem;
    border-radius: 6px;
    background: var(--paper);
    white-space: pre-wrap;
  }
</style>
