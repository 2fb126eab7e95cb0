export { type Collated, defaultCollate } from './collate.js';
export { Dataset, IterableDataset, randomSplit, Subset, TensorDataset } from './datasets.js';
export type { Indices } from './indices.js';
export { DataLoader, type DataLoaderOptions, type DataSource, type ExampleOf } from './loader.js';
export {
  BatchSampler,
  RandomSampler,
  Sampler,
  SequentialSampler,
  SubsetRandomSampler,
  WeightedRandomSampler,
} from './samplers.js';
