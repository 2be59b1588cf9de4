<script lang="ts">
  import { setHub } from '../state/editing';
  import { worker } from '../state/worker.svelte';

  const { endpoint, hasToken } = $derived(worker.hub!);
  const { host } = $derived(new URL(endpoint));
  /** The field is cleared when the endpoint changes, so that a token never goes to another Hub. */
  let token = $derived((void endpoint, ''));

  function submit(): void {
    void setHub({ token, endpoint });
    token = '';
  }
</script>

<form class="row fields" onsubmit={submit}>
  <label class="field" style:--width="22rem" style:--grow="0">
    Hugging Face token for {host}
    <input type="password" required autocomplete="off" bind:value={token} />
  </label>
  <button>Use this token</button>
  {#if hasToken}<button type="button" onclick={() => setHub({ token: '', endpoint })}>Forget the token</button>{/if}
</form>
<p class="quiet" aria-live="polite">
  {hasToken ? 'A token is set.' : 'A token opens private and gated models.'} It goes only to {host}, and is forgotten
  when this tab is closed or reloaded.
</p>
