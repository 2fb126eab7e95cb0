// The frequencies of rotary position embeddings, and the ways of slowing them for a longer context.

/**
 * @param {number} headDim
 * @param {number} base
 */
export function baseFrequencies(headDim, base) {
  if (headDim % 2 !== 0) throw new Error(`RoPE turns pairs of channels, but a head has ${headDim}.`);
  if (!(base > 0)) throw new Error(`RoPE's base must be a positive number, but is ${JSON.stringify(base)}.`);
  return Array.from({ length: headDim / 2 }, (_, pair) => base ** ((-2 * pair) / headDim));
}

/**
 * Applies the `rope_scaling` or `rope_parameters` of a config.json.
 * @param {number[]} frequencies
 * @param {Record<string, any>} scaling
 */
export function scaleFrequencies(frequencies, scaling) {
  const type = scaling.rope_type ?? scaling.type ?? 'default';
  if (type === 'default') return frequencies;
  const positive = (/** @type {string} */ key) => {
    if (scaling[key] > 0) return Number(scaling[key]);
    throw new Error(`RoPE scaling of type "${type}" needs a positive ${key}.`);
  };
  if (type === 'linear') return frequencies.map((frequency) => frequency / positive('factor'));
  if (type !== 'llama3')
    throw new Error(`RoPE scaling of type "${type}" is not supported, only "linear" and "llama3".`);

  // Llama 3 slows the pairs that turned few times in its original context, keeps those that turned often, and blends between.
  const [factor, context] = [positive('factor'), positive('original_max_position_embeddings')];
  const [few, many] = [positive('low_freq_factor'), positive('high_freq_factor')];
  return frequencies.map((frequency) => {
    const turns = (context * frequency) / (2 * Math.PI);
    const kept = turns >= many ? 1 : turns <= few ? 0 : (turns - few) / (many - few);
    return frequency * (kept + (1 - kept) / factor);
  });
}
