<script lang="ts" generics="Value extends string">
  interface Props {
    label: string;
    /** In rem. */
    width: number;
    /** A list of values, or the text for each value. The first is the default. */
    options: readonly Value[] | Record<Value, string>;
    value: NoInfer<Value> | undefined;
    /** Without this, the parent binds `value`. */
    oncommit?: (value: NoInfer<Value>) => unknown;
  }
  let { label, width, options, value = $bindable(), oncommit = (chosen) => (value = chosen) }: Props = $props();

  const entries = $derived(Array.isArray(options) ? options.map((name) => [name, name]) : Object.entries(options));
</script>

<label class="field" style:--width="{width}rem" style:--grow={width}>
  {label}
  <select value={value ?? entries[0]?.[0]} onchange={({ currentTarget }) => oncommit(currentTarget.value as Value)}>
    {#each entries as [option, text] (option)}<option value={option}>{text}</option>{/each}
  </select>
</label>
