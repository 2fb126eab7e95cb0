// GPT-2, with the member names that Hugging Face's transformers uses, so that its weights load as they are.
import * as tw from 'tensorweft';

const { nn } = tw;
const F = nn.functional;

/**
 * @typedef {object} Config The fields of config.json that shape the model.
 * @property {number} vocab_size
 * @property {number} n_positions
 * @property {number} n_embd
 * @property {number} n_head
 * @property {number} n_layer
 * @property {number} layer_norm_epsilon
 * @property {number} eos_token_id
 */

/** @typedef {{ keys: tw.Tensor, values: tw.Tensor }} LayerCache Each is [heads, capacity, width]. */
/** @typedef {{ positions: tw.Tensor, visible: tw.Tensor }} Place Where tokens go in a cache, and what each may see. */

/** A linear layer whose weight is stored transposed. */
class Projection extends nn.Module {
  /**
   * @param {number} inputs
   * @param {number} outputs
   */
  constructor(inputs, outputs) {
    super();
    this.weight = new nn.Parameter(tw.zeros(inputs, outputs));
    this.bias = new nn.Parameter(tw.zeros(outputs));
  }

  /** @param {tw.Tensor} x */
  forward(x) {
    return F.linear(x, this.weight.t(), this.bias);
  }
}

class Attention extends nn.Module {
  /** @param {Config} config */
  constructor({ n_embd, n_head }) {
    super();
    this.heads = n_head;
    this.c_attn = new Projection(n_embd, 3 * n_embd);
    this.c_proj = new Projection(n_embd, n_embd);
  }

  /**
   * @param {tw.Tensor} x
   * @param {LayerCache} cache
   * @param {Place} place
   */
  forward(x, { keys, values }, { positions, visible }) {
    const [query, key, value] = this.c_attn.forward(x).unflatten(1, [3, this.heads, -1]).permute(1, 2, 0, 3).unbind();
    keys.setAt([':', positions], key);
    values.setAt([':', positions], value);
    return this.c_proj.forward(F.scaledDotProductAttention(query, keys, values, visible).transpose(0, 1).flatten(1));
  }
}

class Block extends nn.Module {
  /** @param {Config} config */
  constructor(config) {
    super();
    const { n_embd: width, layer_norm_epsilon: eps } = config;
    this.ln_1 = new nn.LayerNorm(width, eps);
    this.attn = new Attention(config);
    this.ln_2 = new nn.LayerNorm(width, eps);
    this.mlp = new nn.Sequential({
      c_fc: new Projection(width, 4 * width),
      act: new nn.GELU('tanh'),
      c_proj: new Projection(4 * width, width),
    });
  }

  /**
   * @param {tw.Tensor} x
   * @param {LayerCache} cache
   * @param {Place} place
   */
  forward(x, cache, place) {
    return tw.scope(() => {
      const attended = x.add(this.attn.forward(this.ln_1.forward(x), cache, place));
      return attended.add(this.mlp.forward(this.ln_2.forward(attended)));
    });
  }
}

export class GPT2 extends nn.Module {
  /** @param {Config} config */
  constructor(config) {
    super();
    this.config = config;
    this.wte = new nn.Embedding(config.vocab_size, config.n_embd);
    this.wpe = new nn.Embedding(config.n_positions, config.n_embd);
    this.h = new nn.ModuleList(Array.from({ length: config.n_layer }, () => new Block(config)));
    this.ln_f = new nn.LayerNorm(config.n_embd, config.layer_norm_epsilon);
  }

  /**
   * Builds a model from a checkpoint's weights, and disposes of the checkpoint's tensors.
   * @param {Config} config
   * @param {tw.nn.StateDict} state
   */
  static from(config, state) {
    const model = tw.scope(() => new GPT2(config));
    // Checkpoints may hold causal masks, and a copy of the embeddings for the output. Neither is needed.
    const needed = Object.entries(state).filter(([key]) => !/\.attn\.(masked_)?bias$|^lm_head/.test(key));
    model.loadStateDict(new Map(needed.map(([key, tensor]) => [key.replace(/^transformer\./, ''), tensor])));
    for (const tensor of Object.values(state)) tensor.dispose();
    return model.eval();
  }

  /**
   * A key-value cache for `capacity` tokens. Its shape is fixed, so every decoding step does the same work.
   * @param {number} capacity
   * @returns {LayerCache[]}
   */
  newCache(capacity) {
    const { n_head, n_embd } = this.config;
    const room = () => tw.zeros(n_head, capacity, n_embd / n_head, { device: this.wte.weight.device });
    return Array.from(this.h, () => ({ keys: room(), values: room() }));
  }

  /**
   * Adds tokens to the cache, and gives the logits of the one after them.
   * @param {tw.Tensor} tokens
   * @param {tw.Tensor} positions The place of each token in the text.
   * @param {LayerCache[]} cache
   */
  forward(tokens, positions, cache) {
    return tw.scope(() => {
      const visible = tw.arange(cache[0].keys.size(1), { device: tokens.device }).le(positions.unsqueeze(1));
      let x = this.wte.forward(tokens).add(this.wpe.forward(positions));
      for (const [layer, block] of [...this.h].entries()) x = block.forward(x, cache[layer], { positions, visible });
      return F.linear(this.ln_f.forward(x.at(-1)), this.wte.weight);
    });
  }

  /**
   * Greedy decoding: yields the likeliest next token until there are `count` tokens or the text ends.
   * @param {number[]} prompt
   * @param {number} count
   */
  async *generate(prompt, count) {
    const cache = this.newCache(prompt.length + count);
    const { device } = this.wte.weight;
    try {
      for (let fresh = prompt, length = prompt.length; length < prompt.length + count; length++) {
        const next = tw.scope(() => {
          const positions = tw.arange(length - fresh.length, length, { device });
          return tw.noGrad(() => this.forward(tw.tensor(fresh, { dtype: 'int64', device }), positions, cache)).argmax();
        });
        const token = Number((await next.read())[0]);
        next.dispose();
        if (token === this.config.eos_token_id) return;
        yield token;
        fresh = [token];
      }
    } finally {
      for (const { keys, values } of cache) for (const tensor of [keys, values]) tensor.dispose();
    }
  }
}
