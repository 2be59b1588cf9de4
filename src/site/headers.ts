/** The headers of every file of the site. The local server sends them, and on a static host the service worker does. */

/** WASM threads share memory, which a browser allows only in a page that is served with these. */
export const ISOLATION_HEADERS = {
  'Cross-Origin-Opener-Policy': 'same-origin',
  'Cross-Origin-Embedder-Policy': 'require-corp',
};

/** The page also has it in a meta element. A worker takes its policy from its own script's headers alone. */
export const CONTENT_POLICY = [
  "default-src 'none'",
  "script-src 'self' 'wasm-unsafe-eval'",
  "worker-src 'self'",
  "style-src 'self'",
  "img-src 'self' blob:",
  // A study may name any source, and the user any mirror of the Hub.
  "connect-src 'self' https: http://localhost:* http://127.0.0.1:*",
  "base-uri 'none'",
  "form-action 'none'",
].join('; ');

export const SITE_HEADERS = { ...ISOLATION_HEADERS, 'Content-Security-Policy': CONTENT_POLICY };
