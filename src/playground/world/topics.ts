/** The kinds of question, each in several phrasings. The model's tokenizer was trained on these words. */
import * as facts from './facts';

export interface Topic {
  find: facts.Finder;
  /** A fact fills their blanks. */
  phrasings: readonly string[];
}

export const TOPICS = {
  colour: {
    find: facts.colours,
    phrasings: [
      'What colour is the {shape}?',
      'Which colour does the {shape} have?',
      'Tell me the colour of the {shape}.',
      'The {shape} is in what colour?',
      'How is the {shape} painted?',
    ],
  },
  size: {
    find: facts.sizes,
    phrasings: [
      'What size is the {shape}?',
      'Is the {shape} big or small?',
      'Tell me the size of the {shape}.',
      'How big is the {shape}?',
    ],
  },
  shape: {
    find: facts.shapes,
    phrasings: [
      'What shape is the {colour} thing?',
      'Which shape is {colour}?',
      'Tell me the shape of the {colour} one.',
      'What is the {colour} thing?',
    ],
  },
  count: {
    find: facts.counts,
    phrasings: [
      'How many shapes are {colour}?',
      'What is the number of {colour} shapes?',
      'Count the {colour} shapes.',
      'How many {colour} shapes are there?',
    ],
  },
  presence: {
    find: facts.presence,
    phrasings: [
      'Is there a {shape}?',
      'Can you see any {shape}?',
      'Does the picture have a {shape}?',
      'Is a {shape} there?',
    ],
  },
  word: {
    find: facts.words,
    phrasings: [
      'What does the {colour} sign say?',
      'What is the word on the {colour} sign?',
      'Read the {colour} sign.',
      'Which word is written on the {colour} sign?',
      'Tell me the text of the {colour} sign.',
    ],
  },
  signColour: {
    find: facts.signColours,
    phrasings: [
      'What colour is the {word} sign?',
      'Which colour does the sign with the word {word} have?',
      'Tell me the colour of the sign that says {word}.',
    ],
  },
  wordPresence: {
    find: facts.wordPresence,
    phrasings: ['Is there a {word} sign?', 'Does any sign say {word}?', 'Can you see the word {word}?'],
  },
  neighbour: {
    find: facts.neighbourKinds,
    phrasings: [
      'What is {side} the {shape}?',
      'Which thing is {side} the {shape}?',
      'Tell me what you see {side} the {shape}.',
      'What shape is just {side} the {shape}?',
    ],
  },
  neighbourColour: {
    find: facts.neighbourColours,
    phrasings: [
      'What colour is the thing {side} the {shape}?',
      'Which colour is {side} the {shape}?',
      'Tell me the colour of what is {side} the {shape}.',
    ],
  },
  row: {
    find: facts.rows,
    phrasings: ['In which row is the {shape}?', 'How high is the {shape}?', 'What row does the {shape} stand in?'],
  },
  column: {
    find: facts.columns,
    phrasings: [
      'In which column is the {shape}?',
      'On which side is the {shape}?',
      'What column does the {shape} stand in?',
    ],
  },
} satisfies Record<string, Topic>;
