<script lang="ts">
  import { messageOf } from '../../common/errors';
  import { list } from '../../common/words';
  import {
    BATCH_SCENES,
    defaultsFor,
    isRegularised,
    KNOWN_TASKS,
    LIMITS,
    METHODS,
    type Base,
    type Method,
    type Settings,
  } from '../../playground/settings';
  import Fold from '../parts/Fold.svelte';
  import Notice from '../parts/Notice.svelte';
  import SelectField from '../parts/SelectField.svelte';
  import TextField from '../parts/TextField.svelte';
  import type { Playing } from '../state/playground.svelte';
  import Order from './Order.svelte';
  import { BASES } from './words';

  const { playground }: { playground: Playing } = $props();

  const SENTENCES: Record<Method, string> = {
    sequential: 'It trains on each task in turn, and does nothing to keep the older ones.',
    replay: 'It fills a share of each batch from 50 stored scenes of each older task.',
    regularised: 'It penalises moving the weights that older tasks lean on. This is known as EWC.',
    similarity: 'It penalises moving the weights of an older task, but less so if the new task is like it.',
    expansion:
      'Each stage trains a new adapter. A small router picks one from the question’s words and the scene’s ground.',
    merge:
      'A stage has two rounds. Each trains two branches on different batches, and averages them. The curves follow the branch in training.',
  };

  const { settings } = $derived(playground);
  const { method, base, replay, strength, steps, rate, seed } = $derived(settings);
  let fault = $state<string>();

  function choose(change: Partial<Settings>): void {
    try {
      playground.choose(change);
      fault = undefined;
    } catch (error) {
      fault = messageOf(error);
    }
  }

  const chooseBase = (base: Base): void => choose({ base, order: defaultsFor(base).order });
</script>

<section class="stack" aria-label="Settings">
  <Order {settings} onorder={(order) => choose({ order })} />

  <div class="stack tight">
    <SelectField label="Method" width={12} options={METHODS} value={method} oncommit={(method) => choose({ method })} />
    <p class="quiet small">{SENTENCES[method]}</p>
    {#if method === 'replay'}
      <label class="field">
        <span class="line ends">
          Replay share <b class="numbers">{replay}%, {(replay * BATCH_SCENES) / 100} of {BATCH_SCENES} scenes</b>
        </span>
        <input
          type="range"
          min={LIMITS.replay.least}
          max={LIMITS.replay.most}
          step={LIMITS.replay.step}
          value={replay}
          oninput={({ currentTarget }) => choose({ replay: currentTarget.valueAsNumber })}
        />
      </label>
    {:else if isRegularised(method)}
      <label class="field">
        <span class="line ends">Strength <b class="numbers">{strength.toLocaleString('en')}</b></span>
        <input
          type="range"
          min={Math.log10(LIMITS.strength.least)}
          max={Math.log10(LIMITS.strength.most)}
          value={Math.log10(strength)}
          aria-valuetext={String(strength)}
          oninput={({ currentTarget }) => choose({ strength: 10 ** currentTarget.valueAsNumber })}
        />
      </label>
    {/if}
  </div>

  <div class="stack tight">
    <SelectField label="Base" width={12} options={BASES} value={base} oncommit={chooseBase} />
    {#if KNOWN_TASKS[base].length > 0}<p class="quiet small">It already knows {list(KNOWN_TASKS[base])}.</p>{/if}
  </div>

  <Fold title="More settings">
    <div class="row fields snug">
      <TextField
        label="Steps a stage"
        width={6}
        value={steps}
        oncommit={(text) => choose({ steps: parseFloat(text) })}
      />
      <TextField label="Learning rate" width={6} value={rate} oncommit={(text) => choose({ rate: parseFloat(text) })} />
      <TextField label="Seed" width={6} min={0} value={seed} oncommit={(text) => choose({ seed: parseFloat(text) })} />
    </div>
    <Notice isFault text={fault} />
  </Fold>
</section>

<style>
  section {
    align-content: start;
    font-size: 0.9375rem;
  }
  section :global(select) {
    padding-inline: 0.35rem;
    font-size: 0.875rem;
  }
  b {
    color: var(--ink);
    font-weight: 600;
  }
  input {
    height: 1.5rem;
  }
</style>
