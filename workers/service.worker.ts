import { siteServer } from '../src/site/service-worker';

/** TypeScript's own types for a service worker cannot share a project with those of the DOM. */
declare const self: {
  registration: ServiceWorkerRegistration;
  clients: { claim(): Promise<void> };
  skipWaiting(): Promise<void>;
  oninstall(): void;
  onactivate(event: { waitUntil(work: Promise<void>): void }): void;
  onfetch(event: { request: Request; respondWith(answer: Promise<Response>): void }): void;
};

const serve = siteServer(self.registration.scope);

self.oninstall = () => void self.skipWaiting();
self.onactivate = (event) => event.waitUntil(self.clients.claim());
self.onfetch = (event) => {
  const answer = serve(event.request);
  if (answer) event.respondWith(answer);
};
