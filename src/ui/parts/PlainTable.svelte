<script lang="ts">
  import Explained from '../terms/Explained.svelte';
  import TableFrame from './TableFrame.svelte';

  /** Each row opens with its own heading. */
  const { label, heading, rows }: { label: string; heading: string[]; rows: string[][] } = $props();
</script>

<TableFrame {label}>
  <thead>
    <tr>
      {#each heading as text, column (column)}<th scope="col"><Explained {text} /></th>{/each}
    </tr>
  </thead>
  <tbody>
    {#each rows as [name, ...cells], row (row)}
      <tr>
        <th scope="row">{name}</th>{#each cells as text, column (column)}<td>{text}</td>{/each}
      </tr>
    {/each}
  </tbody>
</TableFrame>
