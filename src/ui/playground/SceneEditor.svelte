<script lang="ts">
  import {
    COLOURS,
    LONGEST_WORD,
    PAINTS,
    PLACES,
    SHAPES,
    SIDE,
    SIZES,
    WORDS,
    type Thing,
  } from '../../playground/world/scene';
  import SelectField from '../parts/SelectField.svelte';
  import type { Sketch } from '../state/sketch.svelte';
  import SceneImage from './SceneImage.svelte';
  import { CELLS, thingName } from './words';

  const { sketch }: { sketch: Sketch } = $props();

  const { scene, cell, thing } = $derived(sketch);
  let board: HTMLElement;
  let isDragging = $state(false);
  /** The cell that a dragged thing is over. */
  let target = $state<number>();

  function become(kind: Thing['kind']): void {
    const colour = thing?.colour ?? COLOURS[0]!;
    if (kind === thing?.kind) return;
    if (kind !== 'sign') return sketch.put({ kind, cell, colour, size: thing && 'size' in thing ? thing.size : 'big' });
    sketch.put({ kind, cell, colour, word: WORDS[0]! });
    // The model has never seen a sign in a yard.
    sketch.scene = { ...sketch.scene, place: 'street' };
  }

  function write(input: HTMLInputElement): void {
    input.value = input.value.toLowerCase().replace(/[^a-z]/g, '');
    sketch.put({ kind: 'sign', cell, colour: thing!.colour, word: input.value });
  }

  function drag({ clientX, clientY }: PointerEvent): void {
    if (!isDragging) return;
    const { left, top, width } = board.getBoundingClientRect();
    const place = (offset: number): number => Math.max(0, Math.min(SIDE - 1, Math.floor((SIDE * offset) / width)));
    target = SIDE * place(clientY - top) + place(clientX - left);
  }

  function release({ type }: PointerEvent): void {
    if (type === 'pointerup' && target !== undefined) sketch.moveTo(target);
    [isDragging, target] = [false, undefined];
  }
</script>

<svelte:window onpointermove={drag} onpointerup={release} onpointercancel={release} />

<div class="stack snug scene">
  <div class="board" bind:this={board}>
    <SceneImage {scene} />
    <div class="cells" role="group" aria-label="Cells of the scene">
      {#each CELLS as name, index (name)}
        {const own = $derived(sketch.thingAt(index))}
        <!-- A drag ends in a click on the cell that it left, so a click counts only if no pointer made it. -->
        <button
          class={['bare', { filled: own, target: index === target }]}
          aria-label="{name}: {own ? thingName(own) : 'empty'}"
          aria-pressed={index === cell}
          onpointerdown={({ button }) => ([sketch.cell, isDragging] = [index, button === 0 && own !== undefined])}
          onclick={({ detail }) => detail === 0 && (sketch.cell = index)}
        ></button>
      {/each}
    </div>
  </div>
  <div class="row tight" role="group" aria-label="Place">
    {#each PLACES as place (place)}
      <button class="fill" aria-pressed={scene.place === place} onclick={() => (sketch.scene = { ...scene, place })}>
        {place}
      </button>
    {/each}
  </div>
</div>

<div class="stack snug tools">
  <div class="field" role="group" aria-labelledby="kind">
    <span id="kind">At the {CELLS[cell]}</span>
    <div class="kinds">
      {#each [...SHAPES, 'sign' as const] as kind (kind)}
        <button aria-pressed={thing?.kind === kind} onclick={() => become(kind)}>{kind}</button>
      {/each}
      <button aria-pressed={!thing} onclick={() => sketch.put(undefined)}>nothing</button>
    </div>
  </div>
  <fieldset class="stack snug" disabled={!thing} aria-label="How it looks, and where it is">
    <div class="field" role="group" aria-labelledby="colour">
      <span id="colour">Colour{thing ? `: ${thing.colour}` : ''}</span>
      <div class="line tight">
        {#each COLOURS as colour (colour)}
          <button
            class="fill paint"
            style:background="rgb({PAINTS[colour].join()})"
            aria-label={colour}
            title={colour}
            aria-pressed={thing?.colour === colour}
            onclick={() => sketch.put({ ...thing!, colour })}
          ></button>
        {/each}
      </div>
    </div>
    <div class="row fields snug">
      {#if thing?.kind === 'sign'}
        <label class="field" style:--width="7rem" style:--grow={7}>
          Word, of up to {LONGEST_WORD} letters
          <input
            value={thing.word}
            maxlength={LONGEST_WORD}
            autocapitalize="none"
            spellcheck="false"
            aria-describedby="words"
            oninput={({ currentTarget }) => write(currentTarget)}
          />
        </label>
      {:else}
        <SelectField
          label="Size"
          width={7}
          options={SIZES}
          value={thing?.size}
          oncommit={(size) => sketch.put({ ...thing!, size })}
        />
      {/if}
      <SelectField
        label="Move to"
        width={7}
        options={CELLS}
        value={CELLS[cell]}
        oncommit={(name) => sketch.moveTo(CELLS.indexOf(name))}
      />
    </div>
  </fieldset>
  <p id="words" class="quiet small">
    {#if thing?.kind === 'sign'}
      The model has seen signs only in a street, and only with these words: {WORDS.join(', ')}.
    {:else}
      Pick a cell to change it, or drag a thing to another cell.
    {/if}
  </p>
</div>

<style>
  .stack {
    align-content: start;
  }
  .scene {
    grid-area: scene;
  }
  .tools {
    grid-area: tools;
  }
  .board {
    position: relative;
  }
  .cells {
    position: absolute;
    inset: 0;
    display: grid;
    grid-template: repeat(3, 1fr) / repeat(3, 1fr);
  }
  /* A scene is light in either theme, so what lies on it has colours of its own. */
  .cells button {
    background: none;
  }
  .cells button:hover,
  .cells .target {
    box-shadow: inset 0 0 0 2px rgb(28 36 39 / 0.45);
  }
  .cells .target {
    background: rgb(255 255 255 / 0.35);
  }
  .cells [aria-pressed='true'],
  .cells [aria-pressed='true']:hover {
    box-shadow:
      inset 0 0 0 2px #1c2427,
      inset 0 0 0 4px #ffffff;
  }
  .cells :focus-visible {
    outline: 3px dashed #0d6a7a;
    outline-offset: -8px;
  }
  .filled {
    cursor: grab;
    touch-action: none;
  }
  .kinds {
    display: grid;
    grid-template-columns: repeat(4, minmax(0, 1fr));
    gap: 0.35rem;
  }
  .kinds button {
    padding: 0;
    font-size: 0.875rem;
  }
  .paint {
    padding: 0;
    border-color: transparent;
  }
  .paint[aria-pressed='true'] {
    border: 2px solid var(--ink);
    box-shadow: inset 0 0 0 2px var(--card);
  }
  fieldset:disabled :global(select) {
    opacity: 0.45;
  }
</style>
