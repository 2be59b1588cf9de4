<script lang="ts">
  import { untrack } from 'svelte';
  import type { Report } from '../../report/report';
  import { itemCount } from '../../report/wording';
  import { ITEM_FILTERS, type ItemFilter, type ItemPage, type ItemQuery } from '../../result/items/browse';
  import type { LostWord } from '../../result/items/words';
  import { isPerplexity } from '../../study/study';
  import { capitalised } from '../../common/words';
  import SelectField from '../parts/SelectField.svelte';
  import { withTask } from '../result/picking';
  import { browse, lostWords } from '../state/result';
  import Explained from '../terms/Explained.svelte';
  import ItemCard from './ItemCard.svelte';
  import LostWords from './LostWords.svelte';

  const { report, query, onquery }: { report: Report; query: ItemQuery; onquery: (next: ItemQuery) => void } = $props();

  const { stages, tasks } = $derived(report.study);
  const [from, to] = $derived([stages[query.from]!.name, stages[query.to]!.name]);
  const meanings: Record<ItemFilter, string> = $derived({
    all: 'In the order of the data.',
    forgotten: `Worse at ${to} than at ${from}, the largest change first.`,
    learned: `Better at ${to} than at ${from}, the largest change first.`,
    recovered: `Fell on the way to ${to}, and rose again.`,
    'wrong form': `At ${to} the right answer is there, in a form that the scorer does not take.`,
  });

  /** The last answer stays, with its query, until the next one arrives. */
  let shown = $state.raw<{ query: ItemQuery; found: ItemPage }>();
  let top: HTMLElement;

  $effect(() => {
    const asked = query;
    void browse(asked).then((found) => asked === query && (shown = { query: asked, found }));
  });

  /** It stays the same while only the search, the filter or the page changes. */
  const pair = $derived([query.task, query.from, query.to].join());
  let words = $state.raw<LostWord[]>([]);

  $effect(() => {
    const [asked, own] = [pair, untrack(() => query)];
    words = [];
    if (isPerplexity(tasks[own.task]!)) void lostWords(own).then((found) => asked === pair && (words = found));
  });

  /** The rarer filters show only where they find something. */
  const filters = $derived(
    ITEM_FILTERS.filter((name, at) => at < 3 || name === query.filter || shown?.found.counts[name]),
  );
  const pick = $derived(shown?.found.items.flatMap(({ picks }) => picks).find(Boolean));

  function change(fields: Partial<ItemQuery>): void {
    onquery(fields.task === undefined ? { ...query, page: 0, ...fields } : withTask(report, query, fields.task));
  }

  function turn(page: number): void {
    change({ page });
    top.focus();
  }
</script>

{#snippet choice(label: string, width: number, key: 'task' | 'from' | 'to', entries: { name: string }[])}
  {const options = $derived(Object.fromEntries(entries.map(({ name }, position) => [position, name])))}
  <SelectField {label} {width} {options} value={String(query[key])} oncommit={(at) => change({ [key]: Number(at) })} />
{/snippet}

<section class="stack" aria-label="Items">
  <div class="row fields">
    {@render choice('Task', 14, 'task', tasks)}
    {@render choice('From stage', 9, 'from', stages)}
    {@render choice('To stage', 9, 'to', stages)}
    <label class="field" style:--width="14rem" style:--grow="14">
      Search
      <input
        type="search"
        placeholder="words in a question or an answer"
        value={query.search}
        oninput={({ currentTarget }) => change({ search: currentTarget.value })}
      />
    </label>
  </div>

  <div class="row tight filters" role="group" aria-label="Show">
    {#each filters as filter (filter)}
      <button aria-pressed={query.filter === filter} onclick={() => change({ filter })}>
        {capitalised(filter)} <span class="numbers">{shown?.found.counts[filter].toLocaleString('en')}</span>
      </button>
    {/each}
  </div>
  <p class="quiet" tabindex="-1" bind:this={top}>
    {meanings[query.filter]}
    {#if isPerplexity(tasks[query.task]!)}
      <span class="worse clear">Underlined</span> words are less likely at {to} than at {from}, and
      <span class="better clear">dotted</span> ones more; the deeper the shade, the larger the change.
    {:else if pick}
      <Explained
        text={pick.isPerCharacter
          ? 'The model picks the choice with the highest figure: its log-likelihood for each character, so that a long choice is at no disadvantage.'
          : 'The model picks the choice with the highest figure, which is its log-likelihood.'}
      />
    {/if}
  </p>

  {#if words.length > 0 && (query.filter === 'all' || query.filter === 'forgotten')}
    <div class="card"><LostWords {words} onchoose={(search) => change({ search, filter: 'all' })} /></div>
  {/if}

  {#if shown}
    {const { found, query: asked } = $derived(shown)}
    <ul class="stack" aria-label="Items found">
      {#each found.items as item (`${asked.task} ${item.id}`)}
        <ItemCard {report} {item} query={asked} />
      {:else}
        <li class="card quiet">
          {itemCount(report, asked.task) === 0 ? 'This task came without its items.' : 'No item fits.'}
        </li>
      {/each}
    </ul>
    {#if found.pages > 1}
      <nav class="row pages" aria-label="Pages of items">
        <button disabled={asked.page === 0} onclick={() => turn(asked.page - 1)}>Previous</button>
        <span class="quiet">Page {asked.page + 1} of {found.pages}</span>
        <button disabled={asked.page + 1 >= found.pages} onclick={() => turn(asked.page + 1)}>Next</button>
      </nav>
    {/if}
  {:else}
    <p class="card quiet">Loading the items…</p>
  {/if}
</section>

<style>
  .filters button {
    border-radius: 2rem;
  }
  .filters span {
    color: var(--quiet);
  }
  .pages {
    justify-content: center;
  }
  .clear {
    color: var(--ink);
  }
</style>
