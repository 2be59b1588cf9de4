<script lang="ts">
  const { label, make }: { label: string; make: () => Promise<string> } = $props();

  const IS_LOCAL = /^(.*\.)?localhost$|^127\.[\d.]+$|^\[::1\]$/.test(location.hostname);

  let link = $state('');
  let isCopied = $state(false);

  async function copy(): Promise<void> {
    link = await make();
    isCopied = await navigator.clipboard.writeText(link).then(
      () => true,
      () => false,
    );
  }
</script>

<button type="button" onclick={copy}>{label}</button>
{#if link}
  <input
    class="fill"
    style:flex-basis="12rem"
    readonly
    value={link}
    aria-label="The link"
    onfocus={({ currentTarget }) => currentTarget.select()}
  />
  <span class="quiet" aria-live="polite">
    {isCopied ? 'Copied.' : ''}
    {#if IS_LOCAL}This address leads to the reader’s own computer, so it opens only where Ebbline is running. For anyone
      else, put the address of a site that hosts Ebbline before the “#”.{/if}
  </span>
{/if}
