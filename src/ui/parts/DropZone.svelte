<script lang="ts">
  import { servers } from '../state/servers.svelte';
  import FileButton from './FileButton.svelte';
</script>

<div class="stack snug">
  <p><strong>Drop your fine-tune here</strong></p>
  <p class="quiet">The trainer’s output folder, and your eval file if you have one. {servers.uploads}</p>
  <p class="row">
    <FileButton label="Choose its folder…" kind="folder" />
    <FileButton label="Choose files…" kind="files" />
  </p>
</div>

<style>
  div {
    align-content: center;
    padding: 1.1rem 1rem;
    border: 2px dashed var(--field);
    border-radius: 10px;
    text-align: center;
  }
  .row {
    justify-content: center;
  }
</style>
