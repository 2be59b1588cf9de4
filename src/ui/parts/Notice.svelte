<script lang="ts">
  import Explained from '../terms/Explained.svelte';

  /** Each text is a paragraph. Without any, nothing shows. */
  const { text, isFault, ondismiss }: { text?: string | string[]; isFault?: boolean; ondismiss?: () => void } =
    $props();

  const texts = $derived([text ?? []].flat());
</script>

{#if texts.length > 0}
  <div class={['line notice', { fault: isFault }]} role={isFault ? 'alert' : 'status'}>
    <span class="sign" aria-hidden="true">{isFault ? '!' : 'i'}</span>
    <div class="stack snug fill">
      {#each texts as paragraph, index (index)}<p>
          {#if isFault}{paragraph}{:else}<Explained text={paragraph} />{/if}
        </p>{/each}
    </div>
    {#if ondismiss}<button class="plain" aria-label="Dismiss" onclick={ondismiss}>✕</button>{/if}
  </div>
{/if}

<style>
  .notice {
    --tone: var(--note);
    align-items: start;
    gap: 0.7rem;
    padding: 0.7rem 0.9rem;
    border-radius: 8px;
    background: var(--note-wash);
    font-size: 0.9375rem;
  }
  .fault {
    --tone: var(--loss);
    border: 1px solid var(--tone);
    background: var(--loss-wash);
  }
  .sign {
    flex: none;
    width: 1.25rem;
    height: 1.25rem;
    margin-top: 0.1rem;
    border-radius: 50%;
    background: var(--tone);
    color: var(--card);
    font-size: 0.8rem;
    font-weight: 700;
    line-height: 1.25rem;
    text-align: center;
  }
  button {
    height: 1.4rem;
  }
</style>
