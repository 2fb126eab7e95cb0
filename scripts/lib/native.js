import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { root, run, withPath } from './shell.js';
import { buildTools, compilerCache, nativeTools } from './toolchain.js';

export const nativeFolder = join(root, 'build', 'native');

/** Configures the native build, and gives the environment that its tools run in. */
export async function configureNative() {
  const [tools, native] = [await buildTools(), await nativeTools()];
  const env = {
    ...withPath(join(native, 'bin'), join(tools, 'bin')),
    ...compilerCache,
    __EGL_VENDOR_LIBRARY_DIRS: join(native, 'share', 'glvnd', 'egl_vendor.d'),
    LIBGL_ALWAYS_SOFTWARE: '1',
  };
  if (!existsSync(join(nativeFolder, 'build.ninja'))) {
    const settings = [`-DCMAKE_PREFIX_PATH=${native};${tools}`, '-DCMAKE_CXX_COMPILER=clang++', '--log-level=WARNING'];
    run('cmake', ['-S', root, '-B', nativeFolder, '-G', 'Ninja', ...settings], { env });
  }
  return env;
}

/** @param {string[]} args For GoogleTest. */
export async function runNativeTests(args) {
  const env = await configureNative();
  run('ninja', ['-C', nativeFolder], { env });
  run(join(nativeFolder, 'native_tests'), ['--gtest_brief=1', ...args], { env });
}
