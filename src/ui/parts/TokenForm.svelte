<script lang="ts">
  import type { Workbench } from '../workbench.svelte';

  const { bench }: { bench: Workbench } = $props();

  const { endpoint, hasToken } = $derived(bench.hub!);
  const { host } = $derived(new URL(endpoint));
  /** What was typed for one Hub is not left standing for the next. */
  let token = $derived((void endpoint, ''));

  function submit(event: SubmitEvent): void {
    event.preventDefault();
    void bench.setHub({ token, endpoint });
    token = '';
  }
</script>

<form class="row fields" onsubmit={submit}>
  <label class="field">
    Hugging Face token for {host}
    <input type="password" required autocomplete="off" bind:value={token} />
  </label>
  <button>Use this token</button>
  {#if hasToken}<button type="button" onclick={() => bench.setHub({ token: '', endpoint })}>
      Forget the token
    </button>{/if}
</form>
<p class="quiet" aria-live="polite">
  {hasToken ? 'A token is set.' : 'A token opens private and gated models.'} It goes only to {host}, and is forgotten
  when this tab is closed or reloaded.
</p>

<style>
  .field {
    flex: 0 1 22rem;
  }
</style>
