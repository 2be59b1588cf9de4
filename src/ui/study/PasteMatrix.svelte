<script lang="ts">
  import type { Workbench } from '../workbench.svelte';

  const { bench }: { bench: Workbench } = $props();

  let text = $state('');
</script>

<div class="stack">
  <label class="field">
    Stages as rows and tasks as columns or the other way round, from a spreadsheet or a Markdown table
    <textarea bind:value={text} rows="6" spellcheck="false"></textarea>
  </label>
  <p><button disabled={text.trim() === ''} onclick={() => bench.paste(text)}>Read the matrix</button></p>
</div>

<style>
  textarea {
    padding: 0.5rem 0.6rem;
    border: 1px solid var(--field);
    border-radius: 6px;
    background: var(--card);
    color: var(--ink);
    white-space: pre;
  }
</style>
