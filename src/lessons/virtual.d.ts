/** The modules that tools/vite/lessons-plugin.ts generates. */
declare module 'virtual:lesson-listing' {
  const listing: () => Promise<import('../data/lessons').LessonListing>;
  export default listing;
}

declare module 'virtual:lesson-teaser' {
  const teaser: import('./teaser').Teaser & { png: number[] };
  export default teaser;
}

declare module 'virtual:lesson-*' {
  const walk: import('./walk').Walk;
  export default walk;
}
