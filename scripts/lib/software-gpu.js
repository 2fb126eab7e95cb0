// Lets Dawn run where there is no GPU, on Mesa's lavapipe.
import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { condaEnvironment } from './conda.js';
import { cache } from './shell.js';

/**
 * The environment for a Node.js process whose 'webgpu' device is a software adapter. Elsewhere than on Linux, it is
 * the machine's own adapter.
 * @param {boolean} [plain] Whether the device has WebGPU's default limits, and no optional features.
 * @returns {Promise<NodeJS.ProcessEnv>}
 */
export async function softwareGpuEnvironment(plain = true) {
  const env = { ...process.env, ...(plain && { TENSORWEFT_WEBGPU_LIMITS: 'default' }) };
  if (process.platform !== 'linux') return env;
  const prefix = await condaEnvironment('lavapipe', ['mesa-lavapipe=26.2.3', 'libvulkan-loader=1.4.357.0']);
  const drivers = join(prefix, 'share', 'vulkan', 'icd.d');
  return {
    ...env,
    LD_LIBRARY_PATH: join(prefix, 'lib'),
    VK_DRIVER_FILES: join(drivers, readdirSync(drivers)[0]),
    MESA_SHADER_CACHE_DIR: join(cache, 'mesa-shaders'),
  };
}
