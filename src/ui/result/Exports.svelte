<script lang="ts">
  import type { TextExport } from '../../report/exports/files';
  import type { Report } from '../../report/report';
  import { titleOf } from '../../study/study';
  import { saveFile } from '../files';
  import LinkButton from '../parts/LinkButton.svelte';
  import { matrixLink, saveExport } from '../state/result';

  const { report, methods }: { report: Report; methods: string } = $props();

  const USES: Record<TextExport, string> = {
    'table.md': 'A Markdown table for a model card',
    'table.tex': 'A LaTeX table, with booktabs',
    'matrix.csv': 'The scores, with Aₜ and Fₜ',
    'cells.csv': 'Each score and change, with its interval',
    'items.csv': 'Every item’s score and answer',
    'methods.txt': 'The paragraph below',
    'result.json': 'Everything, to open again here or with “ebbline report”',
  };

  async function saveHtml(): Promise<void> {
    saveFile((await import('./drawing')).htmlFile(report, methods), titleOf(report.study), 'report.html');
  }
</script>

<section class="stack" aria-labelledby="files">
  <h2 id="files">Files</h2>
  <ul class="card stack snug">
    <li class="line">
      <button onclick={saveHtml}>report.html</button>The verdicts, the table and all figures, in one file that opens
      offline
    </li>
    {#each Object.entries(USES) as [name, use] (name)}
      <li class="line"><button onclick={() => saveExport(name as TextExport)}>{name}</button>{use}</li>
    {/each}
  </ul>
  <p class="quiet">Each figure has its own buttons for SVG and PNG, with its headline or without.</p>
</section>

<section class="stack" aria-labelledby="link">
  <h2 id="link">Link</h2>
  <p class="quiet">
    The link holds the matrix itself, with any standard errors that came with it, but no items. Nothing is stored on a
    server.
  </p>
  <div class="row"><LinkButton label="Copy a link to this matrix" make={matrixLink} /></div>
</section>

<section class="stack" aria-labelledby="methods">
  <h2 id="methods">Methods</h2>
  <p class="card">{methods}</p>
</section>

<style>
  li button {
    flex: none;
    width: 8.5rem;
  }
</style>
