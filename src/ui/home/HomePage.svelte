<script lang="ts">
  import { LESSON_NAMES, LESSON_TITLES, type LessonName } from '../../lessons/names';
  import DropZone from '../parts/DropZone.svelte';
  import { lessonAddress, PLAYGROUND_ADDRESS, STUDY_ADDRESS } from '../state/address';
  import Teaser from './Teaser.svelte';

  const TOPICS: Record<LessonName, string> = {
    pictures: 'Teach the model above five tasks, and see what is left of the first.',
    languages: 'A real language model learns Bulgarian. What becomes of its English?',
  };
</script>

<div class="home">
  <div class="stack words">
    <h1>See what training made your model forget</h1>
    <p>Ebbline tests each checkpoint of a model, here in your browser, and shows what it learned and what it lost.</p>
  </div>
  <Teaser />
  <p class="line ways">
    <a class="button primary fill" href={STUDY_ADDRESS}><span>Check my <span class="whole">fine-tune</span></span></a>
    <a class="button fill" href={lessonAddress('pictures')}>Learn how models forget</a>
  </p>

  <section class="stack" aria-labelledby="check">
    <h2 id="check">Check my fine-tune</h2>
    <DropZone />
    <p class="quiet">Or <a href={STUDY_ADDRESS}>start from the Hugging Face Hub, logs or a table of scores</a>.</p>
  </section>
  <section class="stack" aria-labelledby="learn">
    <h2 id="learn">Learn how models forget</h2>
    {#each LESSON_NAMES as name (name)}
      <a class="card lesson" href={lessonAddress(name)}>
        <strong>{LESSON_TITLES[name]} <span aria-hidden="true">→</span></strong>
        <span class="quiet">{TOPICS[name]}</span>
      </a>
    {/each}
    <a class="card lesson" href={PLAYGROUND_ADDRESS}>
      <strong>The playground <span aria-hidden="true">→</span></strong>
      <span class="quiet">Train the model above yourself, and try to stop it forgetting.</span>
    </a>
  </section>
</div>

<style>
  .home {
    display: grid;
    grid-template-columns: repeat(2, minmax(0, 1fr));
    gap: 2.25rem 2.5rem;
  }
  .words {
    align-content: center;
    gap: 1rem;
  }
  h1 {
    font-size: clamp(1.55rem, 4vw, 2.9rem);
    line-height: 1.12;
  }
  .words p {
    color: var(--quiet);
    font-size: clamp(0.9375rem, 1.8vw, 1.1875rem);
  }
  section {
    align-content: start;
  }
  .ways {
    display: none;
  }
  .whole {
    white-space: nowrap;
  }
  .lesson {
    display: grid;
    text-decoration: none;
  }
  .lesson:hover {
    border-color: var(--accent);
  }
  @media (max-width: 52rem) {
    .home {
      grid-template-columns: minmax(0, 1fr);
      gap: 0.9rem;
    }
    .words {
      gap: 0.4rem;
    }
    /* The two ways in lie below the first screen here, so each gets a button on it. */
    .ways {
      display: flex;
      align-items: stretch;
    }
    section {
      margin-top: 1.5rem;
    }
  }
</style>
