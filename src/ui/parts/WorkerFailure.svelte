<script lang="ts">
  import Notice from './Notice.svelte';

  const { failure }: { failure: string } = $props();
</script>

<div class="stack">
  <h1>Ebbline has stopped</h1>
  <Notice kind="fault" texts={[failure]} />
  <p>Finished work is kept, and a run goes on from there after a reload.</p>
  <p><button class="primary" onclick={() => location.reload()}>Reload</button></p>
</div>

<style>
  div {
    max-width: 44rem;
  }
</style>
