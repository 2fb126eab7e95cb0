import type { Platform } from '../engine/check.js';
import { Activity } from './activity.js';
import { setUpChat } from './chat.js';
import { setUpCheck } from './check.js';
import { DEVICE_NAMES, setUpSwitch } from './devices.js';
import { setUpDigits } from './digits.js';
import { counted, makeCopyButton } from './dom.js';
import { Engine } from './engine.js';
import { setUpOnnx } from './onnx.js';
import { setUpPhoto } from './photo.js';
import { setUpPlayground } from './playground.js';

const find = <Found extends HTMLElement>(selector: string) => document.querySelector(selector) as Found;

function summary({ threads, threadsLimitedBy, devices, webgpu }: Platform): string {
  const missing = (['webgl', 'webgpu'] as const).filter((each) => !devices.includes(each));
  return [
    `Here the CPU runs WebAssembly on ${counted(threads, 'thread')}${threadsLimitedBy ? `, because ${threadsLimitedBy}` : ''}.`,
    missing.length > 0 && `This browser offers no ${missing.map((each) => DEVICE_NAMES[each]).join(' or ')}.`,
    webgpu?.isSoftware && 'Its WebGPU is emulated in software, and is far slower than the CPU.',
  ]
    .filter(Boolean)
    .join(' ');
}

find('#install code').textContent = `npm install ${find<HTMLAnchorElement>('#tarball').href}`;
makeCopyButton(find('#install button'), find('#install code'));
// A file dropped beside its panel would otherwise replace the page.
for (const type of ['dragover', 'drop']) addEventListener(type, (event) => event.preventDefault());

new Activity(({ state, message, details }) => {
  find('#runtime').dataset.state = state;
  find('#runtime').textContent =
    state === 'failed'
      ? `Tensorweft could not start here. Reload, or try a newer browser. ${details || message}`
      : message;
}).start(async (job) => {
  const engine = new Engine('check');
  const platform = await engine.call(job, (check) => check.survey()).finally(() => engine.close());
  setUpSwitch(platform.devices, platform.webgpu && !platform.webgpu.isSoftware ? 'webgpu' : 'cpu');
  for (const setUp of [setUpDigits, setUpChat, setUpPhoto, setUpOnnx, setUpPlayground, setUpCheck]) setUp(platform);
  for (const panel of document.querySelectorAll<HTMLElement>('.panel')) panel.inert = false;
  return summary(platform);
});
