<script lang="ts">
  import { BENCHMARKS } from '../../benchmarks/benchmarks';
  import type { Study } from '../../study/study';
  import SelectField from '../parts/SelectField.svelte';
  import TextField from '../parts/TextField.svelte';
  import type { Workbench } from '../workbench.svelte';
  import { optionalNumber } from './numbers';
  import { PEAK_RULE_NAMES, PRECISION_NAMES, SHOT_ORDER_NAMES } from './options';

  const { bench }: { bench: Workbench } = $props();

  function change(fields: Partial<Study>): Promise<void> {
    return bench.edit({ ...bench.draft, ...fields });
  }
</script>

<section class="stack" aria-labelledby="settings">
  <h2 id="settings">Settings</h2>
  <div class="row fields">
    <TextField
      label="Title"
      width="13rem"
      value={bench.draft.title}
      placeholder="optional"
      oncommit={(title) => change({ title: title || undefined })}
    />
    <SelectField
      label="Precision"
      width="13rem"
      value={bench.draft.precision}
      options={PRECISION_NAMES}
      oncommit={(precision) => change({ precision })}
    />
    <TextField
      label="Items per task"
      width="6.5rem"
      least={1}
      value={bench.draft.limit}
      placeholder="all"
      oncommit={(text) => change({ limit: optionalNumber(text) })}
    />
    <TextField
      label="Sample seed"
      width="6rem"
      least={0}
      value={bench.draft.seed}
      oncommit={(text) => change({ seed: optionalNumber(text) ?? 0 })}
    />
  </div>
  <div class="row fields">
    <SelectField
      label="Shots"
      width="13rem"
      value={bench.draft.shotOrder ?? 'first'}
      options={SHOT_ORDER_NAMES}
      oncommit={(order) => change({ shotOrder: order === 'first' ? undefined : order })}
    />
    <SelectField
      label="Prompts"
      width="13rem"
      value={bench.draft.chat === undefined ? 'usual' : bench.draft.chat ? 'chat' : 'plain'}
      options={[
        ['usual', 'Chat for own questions, images'],
        ['plain', 'Plain text'],
        ['chat', 'In the chat template'],
      ]}
      oncommit={(form) => change({ chat: form === 'usual' ? undefined : form === 'chat' })}
    />
    {#if bench.draft.tasks.some(({ benchmark }) => BENCHMARKS[benchmark]?.imageFiles)}
      <SelectField
        label="Images"
        width="13rem"
        value={bench.draft.splitImages ? 'split' : 'whole'}
        options={[
          ['whole', 'Whole: fast'],
          ['split', 'Split into tiles: slow'],
        ]}
        oncommit={(form) => change({ splitImages: form === 'split' || undefined })}
      />
    {/if}
    {#if !bench.draft.transfer}
      <SelectField
        label="Peak for forgetting"
        width="13rem"
        value={bench.draft.peak}
        options={PEAK_RULE_NAMES}
        oncommit={(peak) => change({ peak })}
      />
    {/if}
  </div>
</section>
