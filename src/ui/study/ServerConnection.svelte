<script lang="ts">
  import { hostOf, isOnThisMachine } from '../../study/endpoints';
  import { servers } from '../state/servers.svelte';

  const { endpoint }: { endpoint: string } = $props();

  let key = $state('');

  function connect(): void {
    void servers.connect(endpoint, key);
    key = '';
  }
</script>

<form class="stack snug" aria-label="Server {hostOf(endpoint)}" onsubmit={connect}>
  <p>
    {isOnThisMachine(endpoint) ? 'Prompts and images leave this page for' : 'Prompts and images leave this machine for'}
    <strong>{endpoint}</strong>.
    {#if servers.connected.has(endpoint)}
      <button type="button" class="link" onclick={() => servers.disconnect(endpoint)}>Disconnect</button>
    {/if}
  </p>
  {#if !servers.connected.has(endpoint)}
    <div class="row fields">
      <label class="field" style:--width="9rem" style:--grow="9">
        Key, if it needs one
        <input type="password" autocomplete="off" bind:value={key} />
      </label>
      <button>Connect</button>
    </div>
    <p class="quiet small">
      Connecting sends a few test prompts. The key goes only there, and is forgotten when this tab is closed or
      reloaded.
    </p>
  {/if}
</form>

<style>
  strong {
    overflow-wrap: anywhere;
  }
</style>
