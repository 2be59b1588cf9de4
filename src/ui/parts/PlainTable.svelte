<script lang="ts">
  import Explained from '../terms/Explained.svelte';
  import TableFrame from './TableFrame.svelte';

  /** Each row opens with its own heading. */
  const {
    label,
    heading,
    rows,
    isCompact,
  }: { label: string; heading: string[]; rows: string[][]; isCompact?: boolean } = $props();
</script>

<TableFrame {label} {isCompact}>
  <thead>
    <tr>
      {#each heading as text, column (column)}<th scope="col"><Explained {text} /></th>{/each}
    </tr>
  </thead>
  <tbody>
    {#each rows as [name, ...cells], row (row)}
      <tr>
        <th scope="row">{name}</th>{#each cells as text, column (column)}<td class={{ compact: isCompact }}>
            {text}
          </td>{/each}
      </tr>
    {/each}
  </tbody>
</TableFrame>

<style>
  @media (max-width: 36rem) {
    .compact {
      font-size: 0.8125rem;
    }
  }
</style>
