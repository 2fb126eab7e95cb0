/** A product, its gradient and a weight file on every device, and how the library is running. */
export async function smoke(tw, { loadSafetensors }, options) {
  const warnings = [];
  await tw.init({ threads: 2, onWarning: (message) => warnings.push(message), ...options });
  const header = '{"w":{"dtype":"U8","shape":[2],"data_offsets":[0,2]}}';
  const file = Uint8Array.of(header.length, ...Array(7).fill(0), ...[...header].map((c) => c.charCodeAt(0)), 3, 4);
  const results = {};
  for (const device of tw.devices()) {
    const { w } = await loadSafetensors(file, { device });
    const x = tw.ones(200, 200, { device, requiresGrad: true });
    x.matmul(x).sum().backward();
    results[device] = [...(await x.grad.at(0, ':2').add(w).read())];
  }
  return { ...tw.info(), warnings, results };
}
