// The shaders of every kernel in every tier keep to the subset. ops.test.js checks those of every op.
import { usePage } from '../support/browser.js';
import { violationsOf } from '../support/glsl-subset.js';

describe('the checker', () => {
  const shaderWith = (code) => `#version 300 es
    precision highp float;
    precision highp int;
    bvec4 less(vec4 a, vec4 b) { return lessThan(a, b); }
    ${code}
    void main() { isnan(gl_FragCoord.x); }`;

  test.each([
    ['no structs', 'struct Sums { vec4 at; };'],
    ['no array constructors', 'const int SIZES[2] = int[](1, 2);'],
    ['no array constructors', 'void f() { g(vec4[2](a, b)); }'],
    ['no arrays as parameters', 'void f(out ivec4 offsets[2]) { }'],
    ['no arrays as parameters or results', 'vec4[2] f() { }'],
    ['no arithmetic on a converted boolean', 'uvec4 f(bvec4 c) { return -uvec4(c); }'],
    ['no arithmetic on a converted boolean', 'int f(float e) { return 0 | (int(e == e) * 0x8000); }'],
    ['no arithmetic on a converted boolean', 'vec4 f(vec4 a) { a += vec4(less(a, a)); }'],
    ['no right shift of a scalar cast', 'uint f(int i) { return uint(i) >> 16; }'],
    ['highp for every type', 'uniform usampler2D source;'],
    ['highp for every type', 'mediump float x;'],
    ['at most 112 uniform vectors', 'uniform int sizes[113];'],
  ])('finds a breach of "%s" in %s', (rule, code) => {
    expect(violationsOf(shaderWith(code))).toEqual([expect.stringMatching(`^${rule}`)]);
  });

  test('wants isnan where main reaches it', () => {
    const unreached = shaderWith('bool f(float x) { return isnan(x); }').replace('isnan(gl_FragCoord.x);', '');
    expect(violationsOf(unreached)).toEqual(['a call of isnan or isinf: main']);
  });

  test('allows a converted boolean that has been given a precision', () => {
    expect(violationsOf(shaderWith('uvec4 f(bvec4 c) { uvec4 ones = uvec4(c); return -ones; }'))).toEqual([]);
  });
});

describe('generated shaders', () => {
  const inPage = usePage({
    init: async (tw) => {
      globalThis.shaders = (await import('/test/support/glsl-subset.js')).recordShaders();
      await tw.init({ threads: 1 });
    },
  });

  /** The violations in the shaders that were compiled since the last call, and how many there were of each tier. */
  async function takeShaders() {
    const { violationsOf } = await import('/test/support/glsl-subset.js');
    const { traitsOf } = await import('/test/support/weak-gpu.js');
    const sources = [...shaders];
    shaders.clear();
    const counts = {};
    for (const { tier } of sources.map(traitsOf)) counts[tier] = (counts[tier] ?? 0) + 1;
    return { violations: violationsOf(...sources), ...counts };
  }

  test("that are generic and specialised keep to it, and give the CPU's results", async () => {
    const mismatches = await inPage(async (tw) => {
      const { mismatchesOf, PRODUCTS, OTHER_KERNELS } = await import('/test/support/gpu-kernels.js');
      tw.devices();
      for (let i = 0; i < 30; i++) tw.rand(5, { device: 'webgl' }).dispose();
      return mismatchesOf(tw, { ...PRODUCTS, ...OTHER_KERNELS }, 30);
    });
    const { violations, generic, specialised } = await inPage(takeShaders);
    expect({ mismatches, violations }).toEqual({ mismatches: [], violations: [] });
    expect(generic).toBeGreaterThan(10);
    expect(specialised).toBeGreaterThan(generic);
  });

  test('that warmup prepares keep to it', async () => {
    await inPage(async (tw) => {
      const { inputsOf, PRODUCTS, OTHER_KERNELS } = await import('/test/support/gpu-kernels.js');
      for (const [program, ...shapes] of Object.values({ ...PRODUCTS, ...OTHER_KERNELS })) {
        const inputs = inputsOf(tw, shapes).map((input) => input.to('webgl'));
        await tw.compile((...tensors) => program(tw, ...tensors)).warmup(...inputs);
      }
    });
    const { violations, prepared } = await inPage(takeShaders);
    expect(violations).toEqual([]);
    expect(prepared).toBeGreaterThan(10);
  });

  test('for the largest fused map keep to it', async () => {
    const { total, draws } = await inPage((tw) => {
      const inputs = Array.from({ length: 15 }, (_, i) => tw.tensor([i], { device: 'webgl' }));
      const sum = tw.compile((...terms) => terms.reduce((total, term, i) => total.add(term.mul(i + 1))));
      sum(...inputs);
      const before = tw.stats().draws;
      const result = sum(...inputs);
      return { draws: tw.stats().draws - before, total: result.item() };
    });
    expect({ total, draws }).toEqual({ total: 1120, draws: 1 });
    expect((await inPage(takeShaders)).violations).toEqual([]);
  });
});
