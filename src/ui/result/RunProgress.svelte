<script lang="ts">
  import { describeActivity, describeTimeLeft, type Progress } from '../../run/progress';
  import type { Study } from '../../study/study';

  const { study, progress, onstop }: { study: Study; progress?: Progress; onstop: () => void } = $props();
</script>

<div class="card line">
  <div class="stack snug fill numbers">
    <div class="row ends">
      <p>{progress ? describeActivity(progress.activity, study) : 'Starting…'}</p>
      {#if progress}<p class="quiet">{Math.floor(progress.share * 100)}% · {describeTimeLeft(progress)}</p>{/if}
    </div>
    <progress value={progress?.share ?? 0} aria-label="Progress of the run"></progress>
  </div>
  <button onclick={onstop}>Stop</button>
</div>

<style>
  .line {
    gap: 1.25rem;
  }
  progress {
    width: 100%;
    height: 6px;
    overflow: hidden;
    border: 0;
    border-radius: 3px;
    appearance: none;
    background: var(--rule);
  }
  progress::-webkit-progress-bar {
    background: var(--rule);
  }
  progress::-webkit-progress-value {
    background: var(--accent);
  }
  progress::-moz-progress-bar {
    background: var(--accent);
  }
</style>
