<script lang="ts">
  import type { Report } from '../../report/report';
  import { NO_VALUE, signed } from '../../report/wording';
  import type { ItemHistory } from '../../result/items/browse';
  import TableFrame from '../parts/TableFrame.svelte';

  /** `stages` are the positions of those to show. */
  const { report, item, stages }: { report: Report; item: ItemHistory; stages: number[] } = $props();
</script>

<TableFrame label="Choices of item {item.id}" isCompact>
  <thead>
    <tr>
      <th scope="col">Choice</th>
      {#each stages as stage (stage)}<th scope="col">{report.study.stages[stage]!.name}</th>{/each}
    </tr>
  </thead>
  <tbody>
    {#each item.choices ?? [] as text, choice (choice)}
      {const isRight = $derived(choice === item.gold)}
      <tr>
        <th scope="row" class={{ right: isRight }}>
          {text}{#if isRight}<small>right answer</small>{/if}
        </th>
        {#each stages as stage (stage)}
          {const pick = $derived(item.picks[stage])}
          {const isPicked = $derived(pick?.choice === choice)}
          <td class={[isPicked && (isRight ? 'better' : 'worse')]}>
            {pick ? signed(pick.figures[choice]!, 3).replace(/^[+±]/, '') : NO_VALUE}
            {#if isPicked}<small><b class={isRight ? 'accent' : 'bad'}>{isRight ? '✓' : '✗'} its pick</b></small>{/if}
          </td>
        {/each}
      </tr>
    {/each}
  </tbody>
</TableFrame>

<style>
  tbody tr th {
    width: 50%;
    font-size: 0.9375rem;
    font-weight: 400;
    overflow-wrap: anywhere;
  }
  tbody tr th.right {
    font-weight: 600;
  }
</style>
