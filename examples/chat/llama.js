// Llama and its relatives, with the member names that Hugging Face's transformers uses, so that weights load as they are.
// The weights may have any precision. Activations are always float32.
import * as tw from 'tensorweft';

const { nn } = tw;
const F = nn.functional;

/**
 * @typedef {object} Config
 * @property {number} vocabSize
 * @property {number} hiddenSize
 * @property {number} intermediateSize
 * @property {number} layers
 * @property {number} heads
 * @property {number} keyValueHeads Each serves a group of the query heads.
 * @property {number} headDim
 * @property {number} eps
 * @property {number} contextLength
 * @property {number} [slidingWindow] How many tokens each token sees, itself included, if not all before it.
 * @property {number[]} ropeFrequencies The angle, in radians a token, through which each pair of a head's channels turns.
 * @property {boolean} ropeInterleaved Whether a pair's channels are adjacent. If not, they are half a head apart.
 * @property {boolean} tiedEmbeddings Whether the embedding table is also the output layer's weight.
 * @property {boolean} qkNorm Whether each head's queries and keys are normalised.
 * @property {{ qkv: boolean, output: boolean, mlp: boolean }} bias
 */

/** @typedef {{ keys: tw.Tensor, values: tw.Tensor }} LayerCache Each is [keyValueHeads, capacity, headDim]. */

/**
 * What every layer needs to know about where its tokens are in the text.
 * @typedef {object} Positioning
 * @property {tw.Tensor} positions
 * @property {tw.Tensor} mask [tokens, capacity]: which rows of the cache each token attends to.
 * @property {(x: tw.Tensor) => tw.Tensor} rotate
 */

/**
 * Rotary position embedding (RoPE). Returns a function that turns each pair of channels of [heads, tokens, headDim]
 * through an angle proportional to the token's position.
 * @param {tw.Tensor} positions
 * @param {Config} config
 */
function rotaryEmbedding(positions, { ropeFrequencies, ropeInterleaved }) {
  const angles = tw.outer(positions.float(), tw.tensor(ropeFrequencies, 'float32', positions.device));
  const [cos, sin] = [angles.cos(), angles.sin()];
  // The columns of a rotation matrix. In this form the rotation compiles to one elementwise loop.
  const [left, right] = [tw.stack([cos, sin], 1), tw.stack([sin.neg(), cos], 1)];
  return (/** @type {tw.Tensor} */ x) => {
    // Interleaved channels come out reordered, which is harmless: queries and keys are reordered alike.
    const pairs = ropeInterleaved ? x.unflatten(-1, [-1, 2]).transpose(-1, -2) : x.unflatten(-1, [2, -1]);
    const [first, second] = pairs.split(1, -2);
    return left.mul(first).add(right.mul(second)).flatten(-2);
  };
}

/** `nn.Linear` keeps a second, packed copy of a float32 weight. That speeds up prompts, but doubles the memory. */
class Linear extends nn.Linear {
  /** @param {tw.Tensor} x */
  forward(x) {
    if (this.weight.dtype !== 'float32') return super.forward(x);
    const product = x.matmul(this.weight.t());
    return this.bias ? product.add(this.bias) : product;
  }
}

class Attention extends nn.Module {
  /** @param {Config} config */
  constructor({ hiddenSize, heads, keyValueHeads, headDim, eps, qkNorm, bias }) {
    super();
    this.headDim = headDim;
    this.q_proj = new Linear(hiddenSize, heads * headDim, bias.qkv);
    this.k_proj = new Linear(hiddenSize, keyValueHeads * headDim, bias.qkv);
    this.v_proj = new Linear(hiddenSize, keyValueHeads * headDim, bias.qkv);
    this.o_proj = new Linear(heads * headDim, hiddenSize, bias.output);
    this.q_norm = qkNorm ? new nn.RMSNorm(headDim, eps) : new nn.Identity();
    this.k_norm = qkNorm ? new nn.RMSNorm(headDim, eps) : new nn.Identity();
  }

  /**
   * @param {tw.Tensor} x
   * @param {LayerCache} cache
   * @param {Positioning} positioning
   */
  forward(x, { keys, values }, { positions, mask, rotate }) {
    const [query, key, value] = [this.q_proj, this.k_proj, this.v_proj].map((projection) =>
      projection.forward(x).unflatten(1, [-1, this.headDim]).transpose(0, 1),
    );
    keys.indexCopy_(1, positions, rotate(this.k_norm.forward(key)));
    values.indexCopy_(1, positions, value);
    const rotatedQuery = rotate(this.q_norm.forward(query));
    const attended = F.scaledDotProductAttention(rotatedQuery, keys, values, mask, { enableGqa: true });
    return this.o_proj.forward(attended.transpose(0, 1).flatten(1));
  }
}

class MLP extends nn.Module {
  /** @param {Config} config */
  constructor({ hiddenSize, intermediateSize, bias }) {
    super();
    this.gate_proj = new Linear(hiddenSize, intermediateSize, bias.mlp);
    this.up_proj = new Linear(hiddenSize, intermediateSize, bias.mlp);
    this.down_proj = new Linear(intermediateSize, hiddenSize, bias.mlp);
  }

  /** @param {tw.Tensor} x */
  forward(x) {
    return this.down_proj.forward(F.silu(this.gate_proj.forward(x)).mul(this.up_proj.forward(x)));
  }
}

class DecoderLayer extends nn.Module {
  /** @param {Config} config */
  constructor(config) {
    super();
    this.input_layernorm = new nn.RMSNorm(config.hiddenSize, config.eps);
    this.self_attn = new Attention(config);
    this.post_attention_layernorm = new nn.RMSNorm(config.hiddenSize, config.eps);
    this.mlp = new MLP(config);
  }

  /**
   * @param {tw.Tensor} x
   * @param {LayerCache} cache
   * @param {Positioning} positioning
   */
  forward(x, cache, positioning) {
    const attended = x.add(this.self_attn.forward(this.input_layernorm.forward(x), cache, positioning));
    return attended.add(this.mlp.forward(this.post_attention_layernorm.forward(attended)));
  }
}

export class Llama extends nn.Module {
  /** @param {Config} config */
  constructor(config) {
    super();
    const { vocabSize, hiddenSize, layers, eps, tiedEmbeddings } = config;
    this.config = config;
    this.embed_tokens = new nn.Embedding(vocabSize, hiddenSize);
    this.layers = new nn.ModuleList(Array.from({ length: layers }, () => new DecoderLayer(config)));
    this.norm = new nn.RMSNorm(hiddenSize, eps);
    this.lm_head = tiedEmbeddings ? null : new Linear(hiddenSize, vocabSize, false);
  }

  get device() {
    return this.embed_tokens.weight.device;
  }

  /**
   * An empty key-value cache.
   * @param {number} capacity In tokens.
   * @returns {LayerCache[]}
   */
  newCache(capacity) {
    const empty = () => tw.zeros(this.config.keyValueHeads, capacity, this.config.headDim, { device: this.device });
    return Array.from(this.layers, () => ({ keys: empty(), values: empty() }));
  }

  /**
   * Writes the tokens into the cache, and returns their hidden states. Only the mask's values depend on how full the
   * cache is, so every decoding step has the same shapes.
   * @param {tw.Tensor} tokens
   * @param {tw.Tensor} positions The place of each token in the text.
   * @param {LayerCache[]} cache
   */
  forward(tokens, positions, cache) {
    const { slidingWindow, contextLength } = this.config;
    const distances = positions.unsqueeze(1).sub(tw.arange(cache[0].keys.size(1), { device: this.device }));
    const mask = distances.ge(0).logicalAnd(distances.lt(slidingWindow ?? contextLength));
    const positioning = { positions, mask, rotate: rotaryEmbedding(positions, this.config) };
    let x = this.embed_tokens.forward(tokens).float();
    for (const [index, layer] of [...this.layers].entries()) {
      const input = x;
      x = tw.scope(() => layer.forward(input, cache[index], positioning));
      input.dispose();
    }
    return x;
  }

  /**
   * The logits of the token that follows each hidden state.
   * @param {tw.Tensor} hidden
   */
  logits(hidden) {
    return F.linear(this.norm.forward(hidden), (this.lm_head ?? this.embed_tokens).weight);
  }
}
