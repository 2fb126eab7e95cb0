/** Compiles the wasm binary at a URL, as it arrives if the server gives it the right type. */
export async function compileUrl(url: string): Promise<WebAssembly.Module> {
  const response = await fetch(url);
  if (!response.ok) throw new Error(`the server answered ${response.status} ${response.statusText}`.trim());
  const type = response.headers.get('Content-Type');
  const compiling =
    type === 'application/wasm'
      ? WebAssembly.compileStreaming(response)
      : response.arrayBuffer().then(WebAssembly.compile);
  return compiling.catch((cause) => {
    throw new Error(`the server answered ${response.status} with ${type}, which failed: ${cause.message}`, { cause });
  });
}
