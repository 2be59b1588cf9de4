<script lang="ts">
  import { describeActivity, describeTimeLeft, type Progress } from '../../run/progress';
  import type { Study } from '../../study/study';
  import ProgressCard from '../parts/ProgressCard.svelte';

  const { study, progress, onstop }: { study: Study; progress?: Progress; onstop: () => void } = $props();
</script>

<ProgressCard
  label="Progress of the run"
  sentence={progress ? describeActivity(progress.activity, study) : 'Starting…'}
  aside={progress && `${Math.floor(progress.share * 100)}% · ${describeTimeLeft(progress)}`}
  share={progress?.share}
  {onstop}
/>
