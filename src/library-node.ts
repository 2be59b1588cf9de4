/** What `import … from 'ebbline/node'` gives. Every name here is a public contract: add to them, and change none. */
export { nodePlatform, type NodeOptions } from './cli/node-platform';
