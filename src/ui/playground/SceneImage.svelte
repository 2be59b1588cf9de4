<script lang="ts">
  import { drawScene } from '../../playground/world/draw';
  import { PIXELS, type Scene } from '../../playground/world/scene';
  import { sceneName } from './words';

  /** It shows the very pixels that the model gets, and fills its parent's width. */
  const { scene }: { scene: Scene } = $props();

  // Every view of a run brings its scenes anew, and an equal one need not be drawn again.
  const text = $derived(JSON.stringify(scene));

  function paint(canvas: HTMLCanvasElement): void {
    const [{ data }, image] = [drawScene(JSON.parse(text) as Scene), new ImageData(PIXELS, PIXELS)];
    for (let at = 0; at < image.data.length; at++) image.data[at] = at % 4 === 3 ? 255 : data[at - (at >> 2)]!;
    canvas.getContext('2d')!.putImageData(image, 0, 0);
  }
</script>

<div role="img" aria-label={sceneName(scene)}><canvas width={PIXELS} height={PIXELS} {@attach paint}></canvas></div>

<style>
  canvas {
    display: block;
    width: 100%;
    border-radius: 6px;
  }
</style>
