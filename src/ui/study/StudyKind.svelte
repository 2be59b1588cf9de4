<script lang="ts">
  import { PAPER_LANGUAGES, type Kind, type Languages } from '../../tasks/presets';
  import { BUNDLED_PASSAGES } from '../../study/study';
  import { languageName } from '../../common/words';
  import Fold from '../parts/Fold.svelte';
  import SelectField from '../parts/SelectField.svelte';
  import TextField from '../parts/TextField.svelte';
  import { draft } from '../state/draft.svelte';
  import { changeKind } from '../state/editing';

  const OTHER = 'other';
  const SIDES = [
    ['source', 'Source language'],
    ['target', 'Target language'],
  ] as const;
  const LANGUAGES: Record<string, string> = {
    ...Object.fromEntries(PAPER_LANGUAGES.map((code) => [code, languageName(code)])),
    [OTHER]: 'Another…',
  };

  const { transfer, setting, tasks } = $derived(draft.study);
  let isOpen = $state(Boolean(draft.study.transfer ?? draft.study.setting));
  const isOffline = $derived(tasks.some(({ data }) => data === BUNDLED_PASSAGES));

  /** Choosing the other side's language swaps the two. */
  function choose(side: keyof Languages, code: string): Promise<void> {
    const other = side === 'source' ? 'target' : 'source';
    const swapped = code === transfer![other] && { [other]: transfer![side] };
    return changeKind({ transfer: { ...transfer!, [side]: code, ...swapped }, isOffline });
  }
</script>

{#snippet choice(title: string, question: string, checked: boolean, kind?: Kind)}
  <label class="card line">
    <input type="radio" name="kind" {checked} onchange={() => changeKind(kind)} />
    <span><strong>{title}</strong><span class="quiet">{question}</span></span>
  </label>
{/snippet}

<Fold
  title="Kind of study"
  aside={transfer
    ? 'language transfer'
    : setting
      ? 'continual instruction tuning'
      : 'language transfer and continual instruction tuning have presets'}
  bind:isOpen
>
  <div class="row kinds" role="radiogroup" aria-label="Kind of study">
    {@render choice('Tasks in sequence', 'What became of each task as training went on?', !transfer && !setting)}
    {@render choice('Language transfer', 'Did it gain a new language and keep the old one?', !!transfer, {
      transfer: { source: 'en', target: 'de' },
      isOffline,
    })}
    {@render choice('Continual instruction tuning', 'Did each image task cost the earlier ones?', !!setting, {
      setting: 'untuned',
    })}
  </div>

  {#if setting}
    <div class="row fields">
      <SelectField
        label="The first stage is"
        width={22}
        value={setting}
        options={{
          untuned: 'A base that is not tuned yet: the zero-shot row',
          joint: 'A jointly tuned base: its tasks count as learned',
        }}
        oncommit={(chosen) => changeKind({ setting: chosen })}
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
          width={10}
          value={isKnown ? transfer[side] : OTHER}
          options={LANGUAGES}
          oncommit={(code) => choose(side, code)}
        />
        {#if !isKnown}
          <TextField
            label="Its code"
            width={5}
            value={transfer[side] === OTHER ? '' : transfer[side]}
            placeholder="e.g. fr"
            oncommit={(code) => choose(side, code.toLowerCase() || OTHER)}
          />
        {/if}
      {/each}
      <SelectField
        label="Data"
        width={22}
        value={isOffline ? 'bundled' : 'hub'}
        options={{
          hub: 'From the Hub: passages and one benchmark',
          bundled: 'No download: built-in, model-written passages',
        }}
        oncommit={(origin) => changeKind({ transfer, isOffline: origin === 'bundled' })}
      />
    </div>
    {#if SIDES.some(([side]) => !PAPER_LANGUAGES.includes(transfer[side]))}
      <p class="quiet">
        For another language, drop held-out text and questions of your own, and give each task that language’s code.
      </p>
    {/if}
  {/if}
</Fold>

<style>
  .kinds {
    align-items: stretch;
  }
  label.card {
    flex-basis: 100%;
    padding-block: 0.5rem;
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
