/** Installs the service worker. That may take a reload, so it is done before the page shows anything. */
import script from '../../workers/service.worker.ts?worker&url';
import { SERVED_MARK } from '../data/served';

/** The address of the site, with its sub-path. */
export const ROOT = new URL('.', document.baseURI).href;

/** After this time the page starts without a service worker, and is not reloaded when one arrives. */
const PATIENCE_MS = 10_000;
const RELOADED = `ebbline reloaded ${ROOT}`;

/** The local server and Vite's need no service worker. MODE is used because PROD would follow NODE_ENV. */
const isOnStaticHost = import.meta.env.MODE === 'production' && !document.querySelector(`meta[name="${SERVED_MARK}"]`);

/** Another project's service worker may have the page in its scope. */
export function isControlled(): boolean {
  try {
    return isOnStaticHost && navigator.serviceWorker.controller?.scriptURL === new URL(script, ROOT).href;
  } catch {
    // There are no service workers without https, or when site data is blocked.
    return false;
  }
}

async function install(): Promise<true> {
  const registration = await navigator.serviceWorker.register(script);
  const worker = (registration.installing ?? registration.waiting ?? registration.active)!;
  while (worker.state !== 'activated') {
    if (worker.state === 'redundant') throw new Error('The service worker was not installed.');
    await new Promise((resolve) => worker.addEventListener('statechange', resolve, { once: true }));
  }
  return true;
}

async function needsReload(): Promise<boolean> {
  if (!isOnStaticHost) {
    // A service worker is left over if a static host used this port before.
    const registration = await navigator.serviceWorker.getRegistration();
    if (registration?.active?.scriptURL === new URL(script, ROOT).href) await registration.unregister();
    return false;
  }
  const wasReloaded = sessionStorage.getItem(RELOADED) !== null;
  sessionStorage.removeItem(RELOADED);
  if (isControlled()) return false;
  const isInstalled = await Promise.race([install(), new Promise((resolve) => setTimeout(resolve, PATIENCE_MS))]);
  if (!isInstalled || wasReloaded || (crossOriginIsolated && isControlled())) return false;
  sessionStorage.setItem(RELOADED, '');
  return true;
}

/** Never resolves in a page that is about to be reloaded. If service workers are blocked, the page runs without one. */
export async function takeControl(): Promise<void> {
  if (await needsReload().catch(() => false)) await new Promise(() => location.reload());
}
