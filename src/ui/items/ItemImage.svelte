<script lang="ts">
  import { drops } from '../state/drops.svelte';
  import { itemImage } from '../state/result';

  const { image, isSmall }: { image: { name: string; hash?: string }; isSmall?: boolean } = $props();

  const { name, hash } = $derived(image);
  /** It is null where the page does not have the image. */
  let address = $state<string | null>();

  $effect(() => {
    void drops.ended;
    const loading = itemImage(name, hash).then((blob) => (address = blob ? URL.createObjectURL(blob) : null));
    return () => void loading.then((made) => made && URL.revokeObjectURL(made));
  });
</script>

{#if address}
  <img class={{ thumbnail: isSmall }} src={address} alt="The item’s image, {name}" />
{:else if address === null && !isSmall}
  <p class="quiet">{name}<br />Drop its folder to see it.</p>
{/if}

<style>
  img,
  p {
    flex: none;
    width: min(11rem, 30vw);
    border-radius: 6px;
  }
  img {
    max-height: 16rem;
    object-fit: contain;
    object-position: top left;
  }
  .thumbnail {
    width: 6rem;
  }
  p {
    padding: 0.75rem;
    background: var(--paper);
    font-size: 0.75rem;
  }
</style>
