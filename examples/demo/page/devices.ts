// The switch in the header. The choice is kept here and drawn on the switch, never read from a form that the browser
// may have restored.
import type { Device } from 'tensorweft';

export const DEVICE_NAMES: Record<Device, string> = { cpu: 'CPU', webgl: 'WebGL', webgpu: 'WebGPU' };

const changes = new EventTarget();
let available: Device[] = ['cpu'];
let chosen: Device = 'cpu';

/** The devices that work in this browser, with WebGPU last. */
export const devices = (): Device[] => available;

/** The device that the switch is set to. */
export const device = (): Device => chosen;

/** Calls `listener` whenever the switch is moved. */
export const onDeviceChange = (listener: () => void): void => changes.addEventListener('change', listener);

/** Offers `found` in the switch. The choice goes in the history entry, so it survives a reload and the Back button. */
export function setUpSwitch(found: Device[], preferred: Device): void {
  available = found;
  chosen = found.includes(history.state?.device) ? history.state.device : preferred;
  const remember = () => history.replaceState({ device: chosen }, '');
  addEventListener('hashchange', remember); // A link within the page makes a new entry.

  for (const radio of document.querySelectorAll<HTMLInputElement>('#device input')) {
    const value = radio.value as Device;
    Object.assign(radio, { disabled: !found.includes(value), checked: value === chosen });
    if (radio.disabled) radio.parentElement?.setAttribute('title', `This browser offers no ${DEVICE_NAMES[value]}.`);
    radio.addEventListener('change', () => {
      chosen = value;
      remember();
      changes.dispatchEvent(new Event('change'));
    });
  }
}
