<script lang="ts">
  import { baseName } from '../../data/references';
  import { addStage } from '../../study/edit';
  import { ENDPOINT_FORM, endpointOf } from '../../study/endpoints';
  import Notice from '../parts/Notice.svelte';
  import { draft } from '../state/draft.svelte';
  import { edit } from '../state/editing';

  let address = $state(draft.study.stages.findLast(({ endpoint }) => endpoint)?.endpoint ?? '');
  let model = $state('');
  let fault = $state<string>();

  function add(): void {
    const endpoint = endpointOf(address);
    fault = endpoint ? undefined : `The endpoint must be ${ENDPOINT_FORM}.`;
    if (!endpoint) return;
    void edit(addStage(draft.study, { name: baseName(model.trim()), endpoint, model: model.trim() }));
    model = '';
  }
</script>

<form class="stack snug" aria-label="A model on a server" onsubmit={add}>
  <div class="row fields">
    <label class="field" style:--width="16rem" style:--grow="16">
      Endpoint
      <input bind:value={address} required placeholder="http://127.0.0.1:8000/v1" spellcheck="false" />
    </label>
    <label class="field" style:--width="11rem" style:--grow="11">
      Model’s name there
      <input bind:value={model} required spellcheck="false" />
    </label>
    <button disabled={model.trim() === ''}>Add this model</button>
  </div>
  <Notice isFault text={fault} />
  <p class="quiet">vLLM, llama.cpp and Ollama serve such an endpoint. Nothing is sent until you connect to it.</p>
</form>
