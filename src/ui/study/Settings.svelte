<script lang="ts">
  import type { PeakRule, Study } from '../../study/study';
  import SelectField from '../parts/SelectField.svelte';
  import TextField from '../parts/TextField.svelte';
  import type { Workbench } from '../workbench.svelte';
  import { optionalNumber } from './numbers';

  const { bench }: { bench: Workbench } = $props();

  const PRECISIONS: [Study['precision'], string][] = [
    ['q8', 'q8: close to exact'],
    ['f32', 'f32: exact, most memory'],
    ['q4', 'q4: rough, least memory'],
  ];
  const PEAKS: [PeakRule, string][] = [
    ['all-earlier', 'All earlier training stages'],
    ['since-learned', 'Since the task was learned'],
    ['with-initial', 'Zero-shot row included'],
  ];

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
      options={PRECISIONS}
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
    <SelectField
      label="Peak for forgetting"
      width="14rem"
      value={bench.draft.peak}
      options={PEAKS}
      oncommit={(peak) => change({ peak })}
    />
  </div>
</section>
