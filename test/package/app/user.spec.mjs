import * as tw from 'tensorweft';

test('the package can be imported', async () => {
  await tw.init();
  expect(tw.arange(3).tolist()).toEqual([0, 1, 2]);
});
