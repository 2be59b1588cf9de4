<script lang="ts">
  import { range } from '../../common/numbers';
  import type { WeightGrid } from '../../playground/view';
  import { formatSmall } from './story';
  import { brightest, colourAt, DECADES, matrixName, RAMP } from './weights';

  /** A value of `most` or more is drawn brightest. */
  const { title, grid, values, most }: { title: string; grid: WeightGrid; values: Float32Array; most: number } =
    $props();

  const summary = $derived(brightest(grid, values));

  function paint(canvas: HTMLCanvasElement): void {
    const image = new ImageData(grid.columns, grid.rows);
    values.forEach((value, cell) => image.data.set(colourAt(value / most), 4 * cell));
    canvas.getContext('2d')!.putImageData(image, 0, 0);
  }
</script>

<figure class="stack tight">
  <figcaption><h3>{title}</h3></figcaption>
  <div class="map" role="img" aria-label={summary}>
    <div class="matrices">
      {#each grid.matrices as { name, columns } (name)}<span style:flex={columns}>{matrixName(name)}</span>{/each}
    </div>
    <div class="layers">
      {#each range(grid.rows / grid.layerRows) as layer (layer)}<span>{layer + 1}</span>{/each}
    </div>
    <canvas width={grid.columns} height={grid.rows} {@attach paint}></canvas>
  </div>
  <div class="line tight scale numbers" aria-hidden="true">
    {formatSmall(most / 10 ** DECADES)}
    <span class="fill" style:background="linear-gradient(to right, {RAMP.map((rgb) => `rgb(${rgb.join()})`).join()})"
    ></span>
    {formatSmall(most)}
  </div>
  <p class="quiet small" aria-hidden="true">{summary}</p>
</figure>

<style>
  figure {
    align-content: start;
  }
  h3 {
    font-size: 0.9375rem;
    font-weight: 600;
  }
  .map {
    display: grid;
    grid-template: auto 11rem / 1rem minmax(0, 1fr);
  }
  .map,
  .scale {
    color: var(--quiet);
    font-size: 0.75rem;
  }
  canvas {
    grid-area: 2 / 2;
    width: 100%;
    height: 100%;
    image-rendering: pixelated;
  }
  /* Both lie over the picture, so that their borders part its matrices. */
  .matrices,
  .layers {
    z-index: 1;
    display: flex;
  }
  .matrices {
    grid-area: 1 / 2 / 3;
    text-align: center;
  }
  .matrices span {
    min-width: 0;
  }
  .matrices span + span {
    box-shadow:
      -1px 0 var(--paper),
      inset 1px 0 var(--paper);
  }
  .layers {
    grid-area: 2 / 1 / 3 / 3;
    flex-direction: column;
  }
  .layers span {
    display: flex;
    flex: 1;
    align-items: center;
  }
  .layers span + span {
    box-shadow:
      0 -1px var(--paper),
      inset 0 1px var(--paper);
  }
  .map::before {
    content: '\a0';
  }
  .scale {
    padding-left: 1rem;
  }
  .scale span {
    height: 0.4rem;
    border-radius: 2px;
  }
</style>
