<script lang="ts">
  import type { Report } from '../../report/report';
  import { titleOf } from '../../study/study';
  import { saveFile } from '../files';
  import Explained from '../terms/Explained.svelte';
  import type { OnPick } from './picking';

  interface Props {
    report: Report;
    isLeadOnly?: boolean;
    /** With these, no other figure is shown. */
    names?: string[];
    /** The positions of the tasks to draw, in place of the usual ones. */
    tasks?: number[];
    onpick: OnPick;
  }
  const { report, isLeadOnly, names, tasks, onpick }: Props = $props();

  const FIGURES_AT_ONCE = 14;

  const title = $derived(titleOf(report.study));
  let length = $state(FIGURES_AT_ONCE);
  let isBare = $state(false);
</script>

{#await import('./drawing') then { BARE_SUFFIX, figuresOf, drawInto, svgFile, pngFile }}
  {const figures = $derived(figuresOf(report, tasks).filter(({ name }) => names?.includes(name) ?? true))}
  <div class="row loose figures">
    {#each figures.slice(0, isLeadOnly ? 1 : length) as figure (figure.name)}
      {let width = $state(0)}
      {const name = $derived(figure.name + (isBare ? BARE_SUFFIX : ''))}
      <figure class={['card', { wide: figure.isWide }]} aria-label={figure.title}>
        <figcaption>
          <!-- A report's lead has said what its first figure shows. -->
          <h2><Explained text={isLeadOnly ? figure.title : figure.finding} /></h2>
          <p class="quiet"><Explained text={isLeadOnly ? figure.hint : `${figure.title}. ${figure.hint}`} /></p>
        </figcaption>
        <div class="fill plot" bind:clientWidth={width}>
          {#if width > 0}<div {@attach (node) => drawInto(node, figure, width, onpick)}></div>{/if}
        </div>
        <div class="row quiet small saving">
          <button class="link" onclick={() => saveFile(svgFile(figure, isBare), title, `${name}.svg`)}>Save SVG</button>
          <button class="link" onclick={async () => saveFile(await pngFile(figure, isBare), title, `${name}.png`)}>
            Save PNG
          </button>
          <label class="line tight"><input type="checkbox" bind:checked={isBare} /> without the headline</label>
        </div>
      </figure>
    {/each}
  </div>
  {#if !isLeadOnly && length < figures.length}
    <p><button onclick={() => (length += FIGURES_AT_ONCE)}>More tasks’ curves</button></p>
  {/if}
{/await}

<style>
  .figures {
    align-items: stretch;
  }
  figure {
    display: flex;
    flex: 1 1 24rem;
    flex-direction: column;
    min-width: 0;
    padding-bottom: 0.5rem;
  }
  h2 {
    font-size: 1rem;
  }
  .wide {
    flex-basis: 100%;
  }
  .plot {
    margin-top: 0.5rem;
  }
  .plot :global(svg) {
    --plot-background: var(--card);
    display: block;
    max-width: 100%;
    height: auto;
  }
  .plot :global(:is(text, tspan)) {
    white-space: pre;
  }
  .saving {
    justify-content: end;
  }
</style>
