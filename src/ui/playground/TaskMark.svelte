<script lang="ts">
  import type { TaskName } from '../../playground/settings';
  import { LOOKS } from './tasks';

  /** A piece of the task's curve. */
  const { task }: { task: TaskName } = $props();
</script>

<svg width="22" height="8" aria-hidden="true">
  <path d="M2 4H20" style:stroke={LOOKS[task].colour} stroke-dasharray={LOOKS[task].dashes} />
</svg>

<style>
  svg {
    flex: none;
    stroke-width: 2.5;
    stroke-linecap: round;
    vertical-align: 0.05em;
  }
</style>
