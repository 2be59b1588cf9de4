/** Node's own `fetch` reads no proxy from the environment. */
export async function useProxyFromEnvironment(): Promise<void> {
  // The library takes a moment to load, which a command with no proxy need not wait for.
  if (!Object.entries(process.env).some(([name, value]) => /^https?_proxy$/i.test(name) && value)) return;
  const { EnvHttpProxyAgent, setGlobalDispatcher } = await import('undici');
  setGlobalDispatcher(new EnvHttpProxyAgent());
}
