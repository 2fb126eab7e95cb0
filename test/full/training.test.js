import { onEachDevice } from '../support/devices.js';
import { followsPyTorch, RUNS, training } from '../support/training-runs.js';

onEachDevice((run, device) => {
  followsPyTorch(run, RUNS);

  // A software renderer has time for only one network.
  const networks = RUNS.filter(({ optimizer }) => optimizer === 'AdamW').slice(0, device === 'cpu' ? undefined : 1);
  test.each(networks)(
    'memory is flat over 10,000 steps: $network',
    async (record) => {
      const [early, late] = await run(training, ['memoryOver', { ...record, steps: 10_000 }]);
      expect(late).toEqual(early);
    },
    1_800_000,
  );
});
