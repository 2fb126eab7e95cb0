// Muon, and optimisers that users write. test/devices/training.test.js has the others' numbers.
import { near, onEachDevice } from '../support/devices.js';
import { readFixture } from '../support/fixtures.js';

async function muon(tw, device, { options, start, targets }) {
  const { decode } = await import('../../test/support/modules.js');
  return tw.scope(() => {
    const [matrices, goals] = decode(tw, device, [start, targets]);
    const optimizer = new tw.optim.Muon(
      matrices.map((each) => each.requiresGrad_()),
      options,
    );
    for (let step = 0; step < 4; step++) {
      optimizer.zeroGrad();
      for (const [index, each] of matrices.entries()) each.sub(goals[index]).square().sum().backward();
      optimizer.step();
    }
    optimizer.dispose();
    return matrices.map((each) => each.flatten().tolist());
  });
}

/** Ten scheduled steps: eagerly, compiled, and with a stop after four. `Mine` is Adam as a user would write it. */
function threeWays(tw, device, name) {
  class Mine extends tw.optim.Optimizer {
    constructor(params) {
      super(params, { lr: 1e-3, betas: [0.9, 0.999], eps: 1e-8 });
    }

    step() {
      tw.noGrad(() => {
        for (const group of this.paramGroups) {
          const { lr, betas, eps } = this.tensorOptions(group);
          for (const p of group.params) {
            const state = this.state.get(p);
            state.step ??= tw.zeros([]);
            state.moments ??= [tw.zerosLike(p), tw.zerosLike(p)];
            state.step.add_(1);
            const [mean, square] = [p.grad, p.grad.square()].map((value, i) =>
              state.moments[i]
                .mul_(betas[i])
                .add_(value.mul(betas[i].neg().add(1)))
                .div(betas[i].pow(state.step).neg().add(1)),
            );
            p.sub_(mean.div(square.sqrt().add(eps)).mul(lr));
          }
        }
      });
    }
  }

  const train = (type, { compiles, stopsAt }) => {
    const weight = tw.linspace(-1, 2, 6, { device }).view(2, 3).requiresGrad_();
    const scale = tw.tensor(0.5, { device, requiresGrad: true });
    const params = name === 'Muon' ? [weight] : [weight, scale];
    const start = () => {
      const optimizer = new type([{ params, lr: 0.1 }]);
      return [
        optimizer,
        new tw.optim.lrScheduler.OneCycleLR(optimizer, 0.3, 10, { cycleMomentum: !/^Ada(delta|grad)/.test(name) }),
      ];
    };
    let [optimizer, schedule] = start();
    let runs = 0;
    const body = () => {
      runs++;
      optimizer.zeroGrad();
      weight.mul(scale).sin().sum().backward();
      optimizer.step();
    };
    const step = compiles ? tw.compile(body) : () => tw.scope(body);
    for (let i = 0; i < 10; i++) {
      if (i === stopsAt) {
        const states = [optimizer.stateDict(), schedule.stateDict()];
        optimizer.dispose();
        [optimizer, schedule] = start();
        optimizer.loadStateDict(states[0]);
        schedule.loadStateDict(states[1]);
      }
      step();
      schedule.step();
    }
    optimizer.dispose();
    step.dispose?.();
    return { runs, values: [...weight.flatten().tolist(), scale.item()] };
  };

  const live = () => tw.memory().cpu.tensors + tw.memory()[device].tensors;
  const before = live();
  const found = tw.scope(() => {
    const type = tw.optim[name] ?? Mine;
    const [eager, compiled, resumed] = [{}, { compiles: true }, { stopsAt: 4 }].map((way) => train(type, way));
    return { eager, compiled, resumed, reference: tw.optim[name] ? eager : train(tw.optim.Adam, {}) };
  });
  return { ...found, leaked: live() - before };
}

onEachDevice((run, device) => {
  // A software renderer is slow, so it takes only a sample.
  test.each(readFixture('muon.jsonl').slice(0, device === 'cpu' ? undefined : 1))(
    "Muon $options gives PyTorch's numbers",
    async (record) => {
      expect(await run(muon, record)).toEqual(near(record.values.map(({ data }) => data)));
    },
  );

  const names = device === 'cpu' ? ['Mine', 'NAdam', 'Muon', 'Adadelta', 'Adagrad', 'Adamax', 'RAdam'] : ['Mine'];
  test.each(names)('%s resumes bit for bit, and its compiled step follows a schedule', async (name) => {
    const { eager, compiled, resumed, reference, leaked } = await run(threeWays, name);
    expect(eager.values).toEqual(near(reference.values));
    expect(resumed.values).toEqual(eager.values);
    expect(compiled).toEqual({ runs: 2, values: near(eager.values) });
    expect(leaked).toBe(0);
  });
});
