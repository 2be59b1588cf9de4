<script lang="ts" generics="Value extends string">
  interface Props {
    label: string;
    value: Value;
    width: string;
    options: readonly (readonly [value: Value, text: string])[];
    oncommit: (value: Value) => void;
  }
  const { label, value, width, options, oncommit }: Props = $props();
</script>

<label class="field" style:--width={width} style:--grow={parseFloat(width)}>
  {label}
  <select {value} onchange={({ currentTarget }) => oncommit(currentTarget.value as Value)}>
    {#each options as [option, text] (option)}<option value={option}>{text}</option>{/each}
  </select>
</label>
