/** The student's own scene in the playground, the question about it, and what each stage answers. */
import { messageOf } from '../../common/errors';
import type { Reply } from '../../playground/view';
import type { Scene, Thing } from '../../playground/world/scene';

type Question = [run: number | undefined, scene: Scene, text: string];

const FIRST_SCENE: Scene = {
  place: 'yard',
  seed: 1,
  things: [
    { kind: 'circle', cell: 0, colour: 'red', size: 'big' },
    { kind: 'star', cell: 4, colour: 'blue', size: 'big' },
    { kind: 'square', cell: 8, colour: 'yellow', size: 'small' },
  ],
};

export class Sketch {
  scene = $state.raw(FIRST_SCENE);
  /** The cell under edit. */
  cell = $state(0);
  readonly thing = $derived(this.thingAt(this.cell));
  /** A caption shows the stages' differences best. */
  question = $state('Write a caption for the picture.');
  replies = $state.raw<Reply[]>([]);
  fault = $state<string>();
  private waiting?: Question;
  private isAsking = false;

  constructor(private readonly answer: (...question: Question) => Promise<Reply[]>) {}

  thingAt(cell: number): Thing | undefined {
    return this.scene.things.find((thing) => thing.cell === cell);
  }

  /** Fills the cell under edit, or empties it. */
  put(thing: Thing | undefined): void {
    const { things } = this.scene;
    const index = this.thing ? things.indexOf(this.thing) : things.length;
    this.scene = { ...this.scene, things: things.toSpliced(index, 1, ...(thing ? [thing] : [])) };
  }

  /** What stood there takes the cell that was left. */
  moveTo(cell: number): void {
    const swapped = (own: number): number => (own === this.cell ? cell : own === cell ? this.cell : own);
    this.scene = { ...this.scene, things: this.scene.things.map((thing) => ({ ...thing, cell: swapped(thing.cell) })) };
    this.cell = cell;
  }

  /** One question is with the worker at a time. Of those that come meanwhile, only the last is asked. */
  async ask(...question: Question): Promise<void> {
    this.waiting = question;
    if (this.isAsking) return;
    this.isAsking = true;
    while (this.waiting) {
      const [run, scene, text] = this.waiting;
      this.waiting = undefined;
      try {
        [this.replies, this.fault] = [await (text ? this.answer(run, scene, text) : []), undefined];
      } catch (error) {
        [this.replies, this.fault] = [[], messageOf(error)];
      }
    }
    this.isAsking = false;
  }
}
