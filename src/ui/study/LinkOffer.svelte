<script lang="ts">
  import { list } from '../../common/words';
  import { endpointsOf } from '../../study/endpoints';
  import { titleOf, type Study } from '../../study/study';
  import { draft } from '../state/draft.svelte';
  import { answerLink } from '../state/navigation';
  import { servers } from '../state/servers.svelte';
  import { worker } from '../state/worker.svelte';
  import { formatSize } from '../wording';
  import { contactsOf } from './contacts';

  const { study }: { study: Study } = $props();

  const contacts = $derived(contactsOf(study, worker.hub!.endpoint));
  const endpoints = $derived(endpointsOf(study));
</script>

<div class="stack loose narrow">
  <h1>Open the study in this link?</h1>
  <p>
    <strong>{titleOf(study)}</strong>
    <span class="quiet">· {formatSize(study.stages.length, study.tasks.length)}</span>
  </p>

  <section class="card stack" aria-label="What it would contact">
    {#if contacts.length > 0}
      <p>Nothing has been fetched yet. Opening it reads listings, configs and data from:</p>
      {#each contacts as { host, wanted } (host)}
        <div>
          <h2>{host}</h2>
          <ul class="quiet">
            {#each wanted as name (name)}<li>{name}</li>{/each}
          </ul>
        </div>
      {/each}
      <p class="quiet">
        These hosts see your network address. An adapter may name its base, and a data file its images, on another host.
      </p>
    {:else if endpoints.length === 0}
      <p>It names no other host, only files that you supply or that come with Ebbline.</p>
    {/if}
    {#if endpoints.length > 0}
      <p class="servers">
        Its run sends prompts and images, with those of your own files, to <strong>{list(endpoints)}</strong>.
        {#if !endpoints.some((endpoint) => servers.connected.has(endpoint))}Nothing is sent there until you connect.{/if}
      </p>
    {/if}
  </section>

  <p>
    Weights are downloaded and scored only when you press Run.
    {#if !draft.isEmpty}
      Your study under edit, “{titleOf(draft.study) || 'untitled'}”, is set aside, and you can go back to it.
    {/if}
  </p>
  <div class="row">
    <button class="primary" onclick={() => answerLink(study)}>Open the study</button>
    <button onclick={() => answerLink(undefined)}>{draft.isEmpty ? 'Do not open it' : 'Keep my study'}</button>
  </div>
</div>

<style>
  h2 {
    font-size: 1rem;
  }
  li {
    margin-left: 1.1rem;
    list-style: disc;
    overflow-wrap: anywhere;
  }
  .servers {
    overflow-wrap: anywhere;
  }
  button {
    height: 2.6rem;
  }
</style>
