<script lang="ts">
  import type { Figure } from '../../report/figures/figures';
  import { saveFile } from '../files';
  import type { Pick } from './picking';

  interface Props {
    figure: Figure;
    drawing: typeof import('../figure-files');
    /** Of the result, for its files' names. */
    title: string;
    onpick: Pick;
  }
  const { figure, drawing, title, onpick }: Props = $props();

  let width = $state(0);

  function draw(node: HTMLElement): void {
    if (width === 0) return;
    const plot: Element & { value?: { stage?: number; task?: number } } = figure.draw({
      width,
      description: figure.finding,
      palette: drawing.SCREEN,
      document,
      isLive: true,
    });
    plot.setAttribute('role', 'img');
    // Plot labels its inner groups too, which an image's parts may not be.
    for (const group of plot.querySelectorAll('[aria-label]')) group.removeAttribute('aria-label');
    plot.addEventListener('input', () => (node.style.cursor = plot.value?.stage === undefined ? '' : 'pointer'));
    plot.addEventListener('click', () => plot.value?.stage !== undefined && onpick(plot.value.stage, plot.value.task));
    node.replaceChildren(plot);
  }
</script>

<figure class={['card', { wide: figure.isWide }]} aria-label={figure.title}>
  <figcaption>
    <h3>{figure.finding}</h3>
    <p class="quiet">{figure.title}. {figure.hint}</p>
  </figcaption>
  <div class="plot" bind:clientWidth={width}><div {@attach draw}></div></div>
  <div class="row quiet saving">
    <button class="link" onclick={() => saveFile(drawing.svgFile(figure), title, `${figure.name}.svg`)}>
      Save SVG
    </button>
    <button class="link" onclick={async () => saveFile(await drawing.pngFile(figure), title, `${figure.name}.png`)}>
      Save PNG
    </button>
  </div>
</figure>

<style>
  figure {
    display: flex;
    flex: 1 1 24rem;
    flex-direction: column;
    min-width: 0;
    margin: 0;
    padding-bottom: 0.5rem;
  }
  .wide {
    flex-basis: 100%;
  }
  .plot {
    flex: 1;
    margin-top: 0.5rem;
  }
  .plot :global(svg) {
    --plot-background: var(--card);
  }
  .saving {
    justify-content: end;
    font-size: 0.8125rem;
  }
</style>
