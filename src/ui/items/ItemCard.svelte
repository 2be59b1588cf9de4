<script lang="ts">
  import type { Report } from '../../report/report';
  import { range } from '../../common/numbers';
  import type { ItemHistory, ItemQuery } from '../../result/items/browse';
  import ItemAnswers from './ItemAnswers.svelte';
  import ItemChoices from './ItemChoices.svelte';
  import ItemImage from './ItemImage.svelte';
  import ShadedText from './ShadedText.svelte';

  const { report, item, query }: { report: Report; item: ItemHistory; query: ItemQuery } = $props();

  const { stages } = $derived(report.study);
  const compared = $derived([...new Set([query.from, query.to])]);
  let showsAll = $state(false);
  let showsPrompt = $state(false);
  const shown = $derived(showsAll ? range(stages.length) : compared);

  /** A VQA item has the answers of ten people, so equal ones are counted. */
  const references = $derived(
    [...new Set(item.references)].map((text) => {
      const times = item.references.filter((other) => other === text).length;
      return times > 1 ? `${text} (${times})` : text;
    }),
  );
</script>

<li class={['card', { pictured: item.image }]} aria-label="Item {item.id}">
  {#if item.image}<div class="image"><ItemImage image={item.image} /></div>{/if}
  {#if item.tokens}<ShadedText tokens={item.tokens} />{:else}<p class="question">{item.question}</p>{/if}
  <div class="stack snug answers">
    {#if item.choices}<div class={{ narrow: !showsAll }}><ItemChoices {report} {item} stages={shown} /></div>{/if}
    {#if shown.some((stage) => item.picks[stage]?.choice === undefined)}
      <ItemAnswers {report} task={query.task} {item} stages={shown} />
    {/if}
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
      {#if stages.length > compared.length}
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
    display: grid;
    grid-template-columns: minmax(0, 1fr);
    gap: 0.6rem 1.25rem;
  }
  .pictured {
    grid-template: auto 1fr / auto minmax(0, 1fr);
  }
  .image {
    display: flex;
    grid-row: span 2;
    align-items: start;
  }
  .answers {
    align-content: start;
  }
  .question {
    align-self: center;
    font-family: var(--serif);
    font-size: 1.0625rem;
    white-space: pre-line;
  }
  @media (max-width: 36rem) {
    .image {
      grid-row: auto;
    }
    .answers {
      grid-column: 1 / -1;
    }
  }
  pre {
    padding: 0.6rem 0.75rem;
    border-radius: 6px;
    background: var(--paper);
    white-space: pre-wrap;
  }
</style>
