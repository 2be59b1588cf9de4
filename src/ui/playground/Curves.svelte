<script lang="ts" module>
  import type { Point } from '../../playground/view';

  /** The top of an axis that holds all of these. CIDEr can pass 100. */
  export const topOf = (points: readonly Point[]): number =>
    Math.max(100, 25 * Math.ceil(Math.max(0, ...points.flatMap(({ scores }) => scores)) / 25));
</script>

<script lang="ts">
  import { range } from '../../common/numbers';
  import { watchedTasks, type Settings, type TaskName } from '../../playground/settings';
  import { stepsOf } from '../state/playground.svelte';
  import { LOOKS } from './tasks';

  interface Props {
    settings: Settings;
    points: Point[];
    height: number;
    top?: number;
    isSmall?: boolean;
  }
  const { settings, points, height, top = topOf(points), isSmall }: Props = $props();

  /** These are in pixels. */
  const [LEFT, ABOVE, BELOW, LETTER] = [26, 24, 20, 7.8];

  const longest = (names: string[]): number => Math.max(...names.map(({ length }) => length));

  let width = $state(0);
  const { order, steps } = $derived(settings);
  const tasks = $derived(watchedTasks(settings));
  const lineHeight = $derived(isSmall ? 11 : 14);
  const right = $derived(width - 12 - LETTER * longest(tasks));
  const [first, last] = $derived(isSmall ? [6, height - 6] : [ABOVE, height - BELOW]);
  const stageWidth = $derived((right - LEFT) / order.length);
  const head = $derived(points.at(-1));

  const x = (step: number): number => LEFT + ((right - LEFT) * step) / stepsOf(settings);
  const y = (score: number): number => last - ((last - first) * score) / top;
  const taughtAt = (task: TaskName): number => steps * Math.max(0, order.indexOf(task));
  const lineOf = (task: number, from: number, to: number): string =>
    points.flatMap(({ step, scores }) => (step >= from && step <= to ? [x(step), y(scores[task]!)] : [])).join(' ');

  /** A stage is headed by as much as all stages have room for. */
  function headingOf(stage: number): string {
    const room = stageWidth / LETTER - longest(order);
    return room > 2 ? `${stage + 1} ${order[stage]}` : room > 0 ? order[stage]! : String(stage + 1);
  }

  /** Each name rides beside its curve's end, as near to it as the others allow. */
  const labelHeights = $derived.by(() => {
    const heights = head?.scores.map(y) ?? [];
    const downwards = range(heights.length).sort((a, b) => heights[a]! - heights[b]!);
    let edge = -Infinity;
    for (const task of downwards) edge = heights[task] = Math.max(heights[task]!, edge + lineHeight);
    edge = last + lineHeight;
    for (const task of downwards.toReversed()) edge = heights[task] = Math.min(heights[task]!, edge - lineHeight);
    return heights;
  });

  const description = $derived(
    head
      ? `Scores after ${head.step} steps: ${tasks.map((task, index) => `${task} ${head.scores[index]!.toFixed(0)}`).join(', ')}`
      : 'No scores yet',
  );
</script>

<div bind:clientWidth={width} style:height="{height}px">
  {#if width > 0}
    <svg {width} {height} class={{ isSmall }} role="img" aria-label={description}>
      {#each order as task, stage (task)}
        <rect
          x={x(stage * steps)}
          y={first}
          width={stageWidth - 1}
          height={last - first}
          style:fill={LOOKS[task].colour}
        />
        {#if !isSmall}
          <text
            class="name"
            x={x((stage + 0.5) * steps)}
            y={first - 8}
            text-anchor="middle"
            style:fill={LOOKS[task].colour}
          >
            {headingOf(stage)}
          </text>
          <text x={x((stage + 1) * steps)} y={height - 4} text-anchor="middle">{(stage + 1) * steps}</text>
        {/if}
      {/each}
      {#if !isSmall}<text x={LEFT} y={height - 4} text-anchor="middle">0</text><text
          x={width}
          y={height - 4}
          text-anchor="end"
        >
          steps
        </text>{/if}
      {#each range(top / 50 + 1) as tick (tick)}
        <path class="rule" d="M{LEFT} {y(50 * tick)}H{right}" />
        <text x={LEFT - 5} y={y(50 * tick)} dy="0.32em" text-anchor="end">{50 * tick}</text>
      {/each}
      {#if head}
        {#each tasks as task, index (task)}
          <g style:color={LOOKS[task].colour} stroke-dasharray={LOOKS[task].dashes}>
            <polyline class="untaught" points={lineOf(index, 0, taughtAt(task))} />
            <polyline points={lineOf(index, taughtAt(task), Infinity)} />
            <circle cx={x(head.step)} cy={y(head.scores[index]!)} r={isSmall ? 2.5 : 3.5} />
            <text class="name" x={x(head.step) + 8} y={labelHeights[index]} dy="0.32em">{task}</text>
          </g>
        {/each}
      {/if}
    </svg>
  {/if}
</div>

<style>
  div {
    position: relative;
  }
  /* It is out of the flow, so that it never keeps its frame from getting narrower. */
  svg {
    position: absolute;
    max-width: 100%;
    fill: var(--quiet);
    font-size: 12px;
    font-variant-numeric: tabular-nums;
  }
  rect {
    opacity: 0.08;
  }
  .rule {
    stroke: var(--rule);
  }
  g {
    fill: currentColor;
  }
  polyline {
    fill: none;
    stroke: currentColor;
    stroke-width: 2.5;
    stroke-linecap: round;
    stroke-linejoin: round;
  }
  .untaught {
    stroke-width: 1.5;
    opacity: 0.6;
  }
  .name {
    font-weight: 600;
  }
  .isSmall {
    font-size: 11px;
  }
  .isSmall polyline:not(.untaught) {
    stroke-width: 1.75;
  }
</style>
