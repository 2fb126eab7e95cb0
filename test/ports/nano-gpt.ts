// nanoGPT, trained and sampled, as in test/oracle/ports.py.
import * as tw from 'tensorweft';

const { nn } = tw;
const F = nn.functional;

interface Config {
  vocabSize: number;
  blockSize: number;
  nEmbd: number;
  nHead: number;
  nLayer: number;
}

class CausalSelfAttention extends nn.Module {
  c_attn;
  c_proj;
  nHead;

  constructor(config: Config) {
    super();
    this.c_attn = new nn.Linear(config.nEmbd, 3 * config.nEmbd);
    this.c_proj = new nn.Linear(config.nEmbd, config.nEmbd);
    this.nHead = config.nHead;
  }

  forward(x: tw.Tensor) {
    const [B, T, C] = x.size();
    const parts = this.c_attn.forward(x).split(C, { dim: 2 });
    const [q, k, v] = parts.map((each) => each.view(B, T, this.nHead, -1).transpose(1, 2));
    const y = F.scaledDotProductAttention(q, k, v, { isCausal: true });
    return this.c_proj.forward(y.transpose(1, 2).contiguous().view(B, T, C));
  }
}

class Block extends nn.Module {
  ln_1;
  attn;
  ln_2;
  mlp;

  constructor(config: Config) {
    super();
    const width = config.nEmbd;
    this.ln_1 = new nn.LayerNorm(width);
    this.attn = new CausalSelfAttention(config);
    this.ln_2 = new nn.LayerNorm(width);
    this.mlp = new nn.Sequential(new nn.Linear(width, 2 * width), new nn.GELU(), new nn.Linear(2 * width, width));
  }

  forward(x: tw.Tensor) {
    x = x.add(this.attn.forward(this.ln_1.forward(x)));
    return x.add(this.mlp.forward(this.ln_2.forward(x)));
  }
}

class GPT extends nn.Module {
  transformer;
  lm_head;

  constructor(readonly config: Config) {
    super();
    this.transformer = new nn.ModuleDict({
      wte: new nn.Embedding(config.vocabSize, config.nEmbd),
      wpe: new nn.Embedding(config.blockSize, config.nEmbd),
      h: new nn.ModuleList(Array.from({ length: config.nLayer }, () => new Block(config))),
      ln_f: new nn.LayerNorm(config.nEmbd),
    });
    this.lm_head = new nn.Linear(config.nEmbd, config.vocabSize, { bias: false });
    this.transformer.wte.weight = this.lm_head.weight;
  }

  forward(idx: tw.Tensor) {
    const positions = tw.arange(idx.size(1), { device: idx.device });
    let x = this.transformer.wte.forward(idx).add(this.transformer.wpe.forward(positions));
    for (const block of this.transformer.h) x = block.forward(x);
    return this.lm_head.forward(this.transformer.ln_f.forward(x));
  }

  nextTokenProbabilities(idx: tw.Tensor, temperature: number, topK: number) {
    const logits = this.forward(idx.at(':', `-${this.config.blockSize}:`))
      .at(':', -1, ':')
      .div(temperature);
    const [v] = tw.topk(logits, topK);
    logits.setAt(logits.lt(v.at(':', [-1])), -Infinity);
    return F.softmax(logits, { dim: -1 });
  }

  generate(prompt: tw.Tensor, maxNewTokens: number, temperature: number, topK: number) {
    let idx = prompt.clone();
    for (let i = 0; i < maxNewTokens; i++) {
      idx = tw.carry(idx, (idx) => {
        const probabilities = tw.noGrad(() => this.nextTokenProbabilities(idx, temperature, topK));
        return tw.cat([idx, tw.multinomial(probabilities, { numSamples: 1 })], { dim: 1 });
      });
    }
    return idx;
  }
}

export function main(device: tw.Device, given: { config: Config; state: tw.nn.StateDict; text: tw.Tensor }) {
  const model = new GPT(given.config).to(device);
  model.loadStateDict(given.state);
  const { text } = given;
  const windows = Array.from({ length: 16 }, (_, i) => [text.at(`${i}:${i + 4}`), text.at(`${i + 1}:${i + 5}`)]);
  const loader = new tw.utils.data.DataLoader(windows, { batchSize: 8 });
  const groups = [
    { params: model.parameters().filter((p) => p.dim() >= 2), weightDecay: 0.1 },
    { params: model.parameters().filter((p) => p.dim() < 2), weightDecay: 0.0 },
  ];
  const optimizer = new tw.optim.AdamW(groups, { lr: 0.03, betas: [0.9, 0.95] });
  const schedules = tw.optim.lrScheduler;
  const phases = [
    new schedules.LinearLR(optimizer, 0.25, { totalIters: 3 }),
    new schedules.CosineAnnealingLR(optimizer, 12),
  ];
  const scheduler = new schedules.SequentialLR(optimizer, phases, { milestones: [3] });
  const losses: number[] = [];
  for (let epoch = 0; epoch < 6; epoch++) {
    for (const [inputs, targets] of loader) {
      tw.scope(() => {
        const logits = model.forward(inputs);
        const loss = F.crossEntropy(logits.view(-1, logits.size(-1)), targets.view(-1));
        optimizer.zeroGrad();
        loss.backward();
        nn.utils.clipGradNorm_(model.parameters(), 1.0);
        optimizer.step();
        scheduler.step();
        losses.push(loss.item());
      });
    }
  }
  model.eval();
  const prompt = tw.tensor([[0, 1]], { dtype: 'int64', device });
  // No two libraries draw the same random numbers, so the draws are judged by how often each token comes.
  tw.manualSeed(0);
  const drawn = model.generate(prompt.expand(1000, -1), 1, 1.5, 3).at(':', -1);
  return {
    losses,
    greedy: model.generate(prompt, 6, 1.0, 1).at(0).tolist(),
    probabilities: model.nextTokenProbabilities(prompt, 1.5, 3).at(0).tolist(),
    frequencies: F.oneHot(drawn, given.config.vocabSize).float().mean(0).tolist(),
  };
}
