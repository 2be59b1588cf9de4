/** What `import … from 'ebbline/node'` gives. Every name here is a public contract: add to them, and change none. */
import { nodePlatform as wholePlatform, type NodeOptions } from './cli/node-platform';
import type { PublicPlatform } from './run/platform';

export type { NodeOptions };
/** What `evaluate` needs to run a study in Node. */
export const nodePlatform: (options?: NodeOptions) => Promise<PublicPlatform> = wholePlatform;
