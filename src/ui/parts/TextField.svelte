<script lang="ts">
  import { tick } from 'svelte';

  interface Props {
    label: string;
    value: string | number | undefined;
    width: string;
    /** Makes it a field for whole numbers from this one up. */
    least?: number;
    placeholder?: string;
    oncommit: (text: string) => void;
  }
  const { label, value, width, least, placeholder, oncommit }: Props = $props();

  async function commit({ currentTarget: input }: { currentTarget: HTMLInputElement }): Promise<void> {
    oncommit(input.value.trim());
    // The edit may have been turned down, and then no new value arrives.
    await tick();
    input.value = String(value ?? '');
  }
</script>

<label class="field" style:--width={width} style:--grow={parseFloat(width)}>
  {label}
  <input
    type={least === undefined ? 'text' : 'number'}
    min={least}
    {value}
    {placeholder}
    spellcheck="false"
    onchange={commit}
  />
</label>
