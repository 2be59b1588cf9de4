<script lang="ts">
  import { tick } from 'svelte';

  interface Props {
    label: string;
    /** In rem. */
    width: number;
    placeholder?: string;
    /** With this, the field takes whole numbers. */
    min?: number;
    value: string | number | undefined;
    oncommit: (text: string) => unknown;
  }
  const { label, width, placeholder, min, value, oncommit }: Props = $props();

  async function commit({ currentTarget: input }: { currentTarget: HTMLInputElement }): Promise<void> {
    oncommit(input.value.trim());
    // The edit may have been turned down, and then no new value arrives.
    await tick();
    input.value = String(value ?? '');
  }
</script>

<label class="field" style:--width="{width}rem" style:--grow={width}>
  {label}
  <input
    type={min === undefined ? 'text' : 'number'}
    {min}
    {value}
    {placeholder}
    spellcheck="false"
    onchange={commit}
  />
</label>
