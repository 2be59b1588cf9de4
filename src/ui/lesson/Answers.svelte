<script lang="ts">
  import type { Answer } from '../../lessons/question';
  import { formatValue, NO_VALUE } from '../../report/wording';
  import { sequencesOf } from '../../study/sequences';
  import type { Stage } from '../../study/study';
  import ShadedText from '../items/ShadedText.svelte';

  const { stages, answers }: { stages: Stage[]; answers: Answer[] } = $props();

  const isText = $derived(answers.some(({ perplexity }) => perplexity !== undefined));
  const partsOf = (stage: number): string[] => stages[stage]!.name.split(': ');
</script>

{#if isText}<p class="quiet">Underlined words became less likely than at the base, and dotted ones more.</p>{/if}
<ul class="card divided" aria-label="Answers of every stage">
  {#if isText}
    {#each answers as { stage, perplexity, tokens } (stage)}
      <li class="row">
        <b>{stage}</b>
        <span class="quiet numbers">perplexity {formatValue(perplexity, 'perplexity')}</span>
        <div class="fill wide">
          {#if tokens}<ShadedText {tokens} />{/if}
        </div>
      </li>
    {/each}
  {:else}
    {#each sequencesOf(stages) as path (path.at(-1))}
      <li class="row">
        <b>{partsOf(path.at(-1)!)[0]}</b>
        <div class="fill wide path">
          {#each path as stage (stage)}
            {const { text } = $derived(answers[stage]!)}
            <p>
              <span class="quiet small">{partsOf(stage).at(-1)}</span>
              {#if text?.trim() === ''}<em>nothing</em>{:else}{text ?? NO_VALUE}{/if}
            </p>
          {/each}
        </div>
      </li>
    {/each}
  {/if}
</ul>

<style>
  ul {
    padding-block: 0.2rem;
  }
  li {
    align-items: baseline;
    row-gap: 0.1rem;
    padding-block: 0.5rem;
    font-size: 0.9375rem;
  }
  b {
    flex: 0 0 11rem;
    font-weight: 600;
  }
  .numbers {
    min-width: 8rem;
  }
  .path {
    display: grid;
    grid-template-columns: repeat(auto-fill, minmax(max(6rem, 15%), 1fr));
    gap: 0.4rem 0.75rem;
  }
  .path span {
    display: block;
  }
</style>
