<script lang="ts">
  interface Props {
    label: string;
    sentence: string;
    aside?: string;
    share?: number;
    onstop: () => void;
  }
  const { label, sentence, aside, share = 0, onstop }: Props = $props();
</script>

<div class="card line">
  <div class="stack snug fill numbers">
    <div class="row ends">
      <p>{sentence}</p>
      {#if aside}<p class="quiet">{aside}</p>{/if}
    </div>
    <progress value={share} aria-label={label}></progress>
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
