/** How each task looks and is described. It keeps its colour and its dashes in every order and every run. */
import type { TaskName } from '../../playground/settings';
import { SCREEN } from '../../report/figures/figure';

const look = (colour: number, dashes: string, aim: string): { colour: string; dashes: string; aim: string } => ({
  colour: SCREEN.colours[colour]!,
  dashes,
  aim,
});

export const LOOKS = {
  captions: look(1, 'none', 'Describe the shapes in a sentence'),
  'sign captions': look(5, '9 4 1 4', 'Write a sentence with the word on a sign'),
  questions: look(0, '7 5', 'Name colours, sizes, kinds and counts'),
  reading: look(2, '1 4', 'Say what a sign says'),
  spatial: look(3, '3 5', 'Say what lies where'),
  unanswerable: look(6, '12 5', 'Notice that a thing is not there'),
} satisfies Record<TaskName, unknown>;
