<script lang="ts">
  import { PAPER_LANGUAGES, type Languages } from '../../tasks/presets';
  import { BUNDLED_PASSAGES } from '../../study/study';
  import { languageName } from '../../common/words';
  import SelectField from '../parts/SelectField.svelte';
  import TextField from '../parts/TextField.svelte';
  import type { Workbench } from '../workbench.svelte';

  const { bench }: { bench: Workbench } = $props();

  const OTHER = 'other';
  const SIDES = [
    ['source', 'Source language'],
    ['target', 'Target language'],
  ] as const;
  const languages = [
    ...PAPER_LANGUAGES.map((code) => [code, languageName(code)] as const),
    [OTHER, 'Another…'] as const,
  ];

  const { transfer, setting, tasks } = $derived(bench.draft);
  const isOffline = $derived(tasks.some(({ data }) => data === BUNDLED_PASSAGES));

  function apply(chosen: Languages, offline = isOffline): Promise<void> {
    return bench.changeKind({ transfer: chosen, isOffline: offline });
  }

  /** Choosing the other side's language swaps the two. */
  function choose(side: keyof Languages, code: string): Promise<void> {
    const other = side === 'source' ? 'target' : 'source';
    return apply({ ...transfer!, [side]: code, ...(code === transfer![other] && { [other]: transfer![side] }) });
  }
</script>

<section class="stack" aria-labelledby="kind">
  <h2 id="kind">Question</h2>
  <div class="row kinds" role="radiogroup" aria-labelledby="kind">
    <label class="card">
      <input type="radio" name="kind" checked={!transfer && !setting} onchange={() => bench.changeKind(undefined)} />
      <span>
        <strong>Tasks in sequence</strong><span class="quiet">What became of each task as training went on?</span>
      </span>
    </label>
    <label class="card">
      <input type="radio" name="kind" checked={!!transfer} onchange={() => apply({ source: 'en', target: 'de' })} />
      <span>
        <strong>Language transfer</strong><span class="quiet">Did it gain a new language and keep the old one?</span>
      </span>
    </label>
    <label class="card">
      <input type="radio" name="kind" checked={!!setting} onchange={() => bench.changeKind({ setting: 'untuned' })} />
      <span>
        <strong>Continual instruction tuning</strong><span class="quiet">
          Did each image task cost the earlier ones?
        </span>
      </span>
    </label>
  </div>

  {#if setting}
    <div class="row fields">
      <SelectField
        label="The first stage is"
        width="22rem"
        value={setting}
        options={[
          ['untuned', 'A base that is not tuned yet: the zero-shot row'],
          ['joint', 'A jointly tuned base: its tasks count as learned'],
        ]}
        oncommit={(chosen) => bench.changeKind({ setting: chosen })}
      />
    </div>
    <p class="quiet">
      Give the base, then the checkpoint or adapter of each stage. Each stage is taken to have learned the next task, so
      put the tasks in the order of your training.
    </p>
  {/if}

  {#if transfer}
    <div class="row fields">
      {#each SIDES as [side, label] (side)}
        {const isKnown = $derived(PAPER_LANGUAGES.includes(transfer[side]))}
        <SelectField
          {label}
          width="10rem"
          value={isKnown ? transfer[side] : OTHER}
          options={languages}
          oncommit={(code) => choose(side, code)}
        />
        {#if !isKnown}
          <TextField
            label="Its code"
            width="5rem"
            value={transfer[side] === OTHER ? '' : transfer[side]}
            placeholder="e.g. fr"
            oncommit={(code) => choose(side, code.toLowerCase() || OTHER)}
          />
        {/if}
      {/each}
      <SelectField
        label="Data"
        width="22rem"
        value={isOffline ? 'bundled' : 'hub'}
        options={[
          ['hub', 'From the Hub: passages and one benchmark'],
          ['bundled', 'No download: built-in, model-written passages'],
        ]}
        oncommit={(origin) => apply(transfer, origin === 'bundled')}
      />
    </div>
    {#if SIDES.some(([side]) => !PAPER_LANGUAGES.includes(transfer[side]))}
      <p class="quiet">
        For another language, drop held-out text and questions of your own, and give each task that language’s code.
      </p>
    {/if}
  {/if}
</section>

<style>
  .kinds {
    align-items: stretch;
  }
  label.card {
    display: flex;
    flex: 1 1 18rem;
    align-items: center;
    padding-block: 0.6rem;
    gap: 0.8rem;
    cursor: pointer;
  }
  label.card:has(:checked) {
    border-color: var(--accent);
    background: var(--accent-wash);
  }
  label > span {
    display: grid;
  }
</style>
