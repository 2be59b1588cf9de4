<script lang="ts">
  import type { Answer } from '../../lessons/question';
  import { formatValue, NO_VALUE } from '../../report/wording';
  import { sequencesOf } from '../../study/sequences';
  import type { Stage } from '../../study/study';
  import ShadedText from '../items/ShadedText.svelte';
  import TableFrame from '../parts/TableFrame.svelte';

  const { stages, answers }: { stages: Stage[]; answers: Answer[] } = $props();

  const partsOf = (stage: number): string[] => stages[stage]!.name.split(': ');
</script>

<TableFrame label="Answers of every stage">
  {#if answers.some(({ perplexity }) => perplexity !== undefined)}
    <thead>
      <tr>
        <th scope="col">Stage</th>
        <th scope="col">Perplexity</th>
        <th scope="col" class="text">Underlined words became less likely than at the base, and dotted ones more</th>
      </tr>
    </thead>
    <tbody>
      {#each answers as { stage, perplexity, tokens } (stage)}
        <tr>
          <th scope="row">{stage}</th>
          <td>{formatValue(perplexity, 'perplexity')}</td>
          <td class="text">
            {#if tokens}<ShadedText {tokens} />{/if}
          </td>
        </tr>
      {/each}
    </tbody>
  {:else}
    <tbody>
      {#each sequencesOf(stages) as path (path.at(-1))}
        <tr>
          <th scope="row">{partsOf(path.at(-1)!)[0]}</th>
          {#each path as stage (stage)}
            {const { text } = $derived(answers[stage]!)}
            <td class="text">
              <small>{partsOf(stage).at(-1)}</small>
              {#if text?.trim() === ''}<em>nothing</em>{:else}{text ?? NO_VALUE}{/if}
            </td>
          {/each}
        </tr>
      {/each}
    </tbody>
  {/if}
</TableFrame>

<style>
  tr .text {
    min-width: 7rem;
    text-align: left;
    white-space: normal;
  }
</style>
