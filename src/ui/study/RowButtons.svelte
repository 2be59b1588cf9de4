<script lang="ts">
  interface Props {
    name: string;
    mayMoveUp: boolean;
    onmoveup: () => void;
    onremove: () => void;
  }
  const { name, mayMoveUp, onmoveup, onremove }: Props = $props();
</script>

<span class="line tight">
  <button class="plain" aria-label="Move {name} up" title="Move up" disabled={!mayMoveUp} onclick={onmoveup}>↑</button>
  <button class="plain" aria-label="Remove {name}" title="Remove" onclick={onremove}>✕</button>
</span>
