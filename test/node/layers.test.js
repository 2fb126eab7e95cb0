import { layerViolations } from '../../scripts/lib/layers.js';

test('a layer may include its own headers, and those of the layers that it may use', () => {
  const sources = {
    'cpp/nn/losses.cpp': '#include "nn/losses.h"\n#include "ops/views.h"\n#include <cmath>',
    'cpp/backend/webgl/map.cpp': '#include "glsl/sources.h"',
    'bindings/ops.cpp': '#include "bindings/registry.h"\n#include "sparse/dispatch.h"',
  };
  expect(layerViolations(sources)).toEqual([]);
});

test.each([
  ['cpp/core/view.cpp', 'ops/views.h'],
  ['cpp/ops/views.cpp', 'backend/cpu/thread_pool.h'],
  ['cpp/backend/cpu/map.cpp', 'backend/webgl/map.h'],
  ['cpp/sparse/layouts.cpp', 'nn/losses.h'],
  ['cpp/compile/passes.cpp', 'bindings/message.h'],
  ['cpp/ops/views.cpp', 'glsl/sources.h'],
])('%s may not include %s', (file, header) => {
  expect(layerViolations({ [file]: `#include "${header}"` })).toEqual([expect.stringContaining(header)]);
});

test('a new folder must be added to the table', () => {
  expect(layerViolations({ 'cpp/extras/a.cpp': '' })).toEqual([expect.stringContaining('no layer')]);
});
