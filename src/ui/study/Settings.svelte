<script lang="ts">
  import { BENCHMARKS } from '../../benchmarks/benchmarks';
  import { count } from '../../common/words';
  import { DEFAULT_THOUGHT_TOKENS, type Study } from '../../study/study';
  import Fold from '../parts/Fold.svelte';
  import { Form } from '../parts/form';
  import SelectField from '../parts/SelectField.svelte';
  import TextField from '../parts/TextField.svelte';
  import { draft } from '../state/draft.svelte';
  import { edit } from '../state/editing';
  import Explained from '../terms/Explained.svelte';
  import { PEAK_RULES } from '../wording';

  const PRECISIONS = { q8: 'q8: close to exact', f32: 'f32: exact, most memory', q4: 'q4: rough, least memory' };
  const SHOTS = { 'First rows: fast': undefined, 'The harness’s draw: slow': 'harness' } as const;
  const PROMPTS = { 'Chat for own questions, images': undefined, 'Plain text': false, 'In the chat template': true };
  const THINKING = { 'Off where the template allows': undefined, 'On: slow': true };
  const IMAGES = { 'Usual detail: fast': undefined, 'Full detail: slow': true };

  const { study } = $derived(draft);
  const aside = $derived(
    study.limit ? `at most ${count(study.limit, 'item')} a task` : 'sample size, precision and prompts',
  );
  const change = (fields: Partial<Study>): Promise<void> => edit({ ...study, ...fields });
  const form = new Form(() => study, change);
</script>

<Fold title="Settings" {aside}>
  <div class="row fields">
    <TextField label="Title" width={13} placeholder="optional" {...form.optional('title')} />
    <SelectField label="Precision" width={13} options={PRECISIONS} {...form.field('precision')} />
    <TextField label="Items per task" width={6.5} placeholder="all" {...form.number('limit', 1)} />
    <TextField label="Sample seed" width={6} {...form.number('seed', 0, 0)} />
  </div>
  <div class="row fields">
    <SelectField label="Shots" width={13} {...form.choice('shotOrder', SHOTS)} />
    <SelectField label="Prompts" width={18} {...form.choice('chat', PROMPTS)} />
    {#if study.tasks.some(({ benchmark }) => BENCHMARKS[benchmark]?.imageFiles)}
      <SelectField label="Images" width={13} {...form.choice('splitImages', IMAGES)} />
    {/if}
    {#if !study.transfer}
      <SelectField label="Peak for forgetting" width={13} options={PEAK_RULES} {...form.field('peak')} />
    {/if}
  </div>
  <div class="row fields">
    <SelectField label="Thinking" width={18} {...form.choice('enableThinking', THINKING)} />
    <TextField
      label="Tokens for a thought"
      width={9}
      placeholder={String(DEFAULT_THOUGHT_TOKENS)}
      {...form.number('thoughtTokens', 1)}
    />
  </div>
  <p class="quiet">
    <Explained
      text="The precision sets the quantization. Shots apply to benchmarks, and the peak is the score that Fₜ measures a fall from."
    />
  </p>
</Fold>
