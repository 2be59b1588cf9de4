<script lang="ts">
  import { DEFAULT_HUB } from '../../data/remote/hub';
  import TokenForm from '../parts/TokenForm.svelte';
  import { setHub } from '../state/editing';
  import { worker } from '../state/worker.svelte';

  const { endpoint, isServed } = $derived(worker.hub!);
  let mirror = $derived(endpoint === DEFAULT_HUB ? '' : endpoint);
</script>

<section class="stack" aria-labelledby="hub">
  <h2 id="hub">Hugging Face Hub</h2>
  <div class="card stack">
    {#if isServed}
      <p>Models and data sets come from <strong>{endpoint}</strong>, through the ebbline server.</p>
      <p class="quiet">
        They lie in its Hugging Face cache, not in this browser. For a mirror, start it with HF_ENDPOINT set. A token
        entered here is used in place of its HF_TOKEN.
      </p>
    {:else}
      <form class="row fields" onsubmit={() => setHub({ mirror })}>
        <label class="field" style:--width="22rem" style:--grow="0">
          Mirror
          <input bind:value={mirror} placeholder={DEFAULT_HUB} inputmode="url" spellcheck="false" />
        </label>
        <button>Use this address</button>
      </form>
      <p class="quiet">Leave it empty for the Hub itself. A change drops the token.</p>
    {/if}
    <TokenForm />
  </div>
</section>
