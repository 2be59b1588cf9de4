/** What `import … from 'ebbline/node'` gives. Every name here is a public contract: add to them, and change none. */
export { nodePlatform } from './cli/environment';
