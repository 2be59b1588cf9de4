<script lang="ts">
  import { size } from '../../common/words';
  import { baseName } from '../../data/references';
  import FileButton from '../parts/FileButton.svelte';
  import Needs from '../parts/Needs.svelte';
  import Notice from '../parts/Notice.svelte';
  import SelectField from '../parts/SelectField.svelte';
  import type { Repairing } from '../state/repair.svelte';

  const { repair }: { repair: Repairing } = $props();

  /** By seconds. */
  const BUDGETS: Record<string, string> = { 0: 'None', 120: '2 min', 600: '10 min', 1800: '30 min', 3600: '1 hour' };

  const { stages, choices, check, wasBegun } = $derived(repair);
  const isReady = $derived(check?.needs.length === 0 && !check.fault);
</script>

<section class="card marked stack" aria-label="Before the repair">
  <p>
    A repair tries earlier checkpoints and mixes with the base, and then fits an adapter. It confirms the best of them
    on items that it never saw, and gives it to you as a download. Your files stay as they are.
  </p>

  <div class="row fields">
    {#if stages.length > 1}
      <SelectField
        label="Stage to repair"
        width={12}
        options={stages}
        value={choices.stage}
        oncommit={(stage) => repair.choose({ stage })}
      />
    {/if}
    {#if !check?.downloadBytes}
      <SelectField
        label="Time budget"
        width={7}
        options={BUDGETS}
        value={String(choices.budget ?? 0)}
        oncommit={(seconds) => repair.choose({ budget: Number(seconds) || undefined })}
      />
    {/if}
  </div>

  <p aria-live="polite">
    {#if !check}
      Checking the checkpoints and the data…
    {:else if check.train}
      The fit will learn from the training file <strong>{baseName(check.train)}</strong>.
    {:else}
      With no training file, the fit will learn from
      {check.isText ? 'some of the eval texts' : 'the fine-tune’s own replies to some of the eval prompts'}. The final
      figures leave those out.
    {/if}
  </p>
  <div class="row">
    <FileButton label="Choose a training file…" kind="file" onchoose={(files) => repair.chooseTraining(files)} />
    {#if choices.train}<button class="link" onclick={() => repair.choose({ train: undefined })}>Remove it</button>{/if}
  </div>

  {#if check?.needs.length}
    <p>
      <strong>The repair needs these.</strong> A browser forgets dropped folders when the page is reloaded, so drop them again.
    </p>
    <Needs needs={check.needs} />
  {/if}
  <Notice isFault text={check?.fault} />
  <Notice
    text={check?.changed?.map((name) => `${name} is not what it was in the report. The repair takes it as it is now.`)}
  />

  <div class="row start">
    <button class="primary" disabled={!isReady} onclick={() => repair.start()}>Start the repair</button>
    {#if check?.fault}<button onclick={() => repair.checkFiles()}>Check again</button>{/if}
    <p class="fill wide">
      {#if check?.downloadBytes}<strong>{size(check.downloadBytes)} will be downloaded.</strong>{/if}
      <span class="quiet">
        {wasBegun ? 'With the same choices, it goes on from where it was.' : 'You can stop it, and go on later.'}
      </span>
    </p>
  </div>
</section>

<style>
  .fields :global(label) {
    max-width: 16rem;
  }
  .fields:not(:has(:global(label))) {
    display: none;
  }
  .start {
    padding-top: 0.75rem;
    border-top: 1px solid var(--rule);
  }
</style>
