<script lang="ts">
  const { label, make }: { label: string; make: () => Promise<string> } = $props();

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
  <span class="quiet" aria-live="polite">{isCopied ? 'Copied.' : ''}</span>
{/if}
