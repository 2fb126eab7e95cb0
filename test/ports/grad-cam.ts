// Grad-CAM by hooks, as in test/oracle/ports.py.
import * as tw from 'tensorweft';

const { nn } = tw;
const F = nn.functional;

export function main(device: tw.Device, { state, image }: { state: tw.nn.StateDict; image: tw.Tensor }) {
  const features = new nn.Sequential(
    new nn.Conv2d(3, 4, 3, { padding: 1 }),
    new nn.ReLU(),
    new nn.MaxPool2d(2),
    new nn.Conv2d(4, 5, 3, { padding: 1 }),
  );
  const head = new nn.Sequential(new nn.ReLU(), new nn.AdaptiveAvgPool2d(1), new nn.Flatten(), new nn.Linear(5, 3));
  const model = new nn.Sequential(features, head).to(device).eval();
  model.loadStateDict(state);
  const seen: Record<string, tw.Tensor> = {};

  const layer = model.getSubmodule('0.3');
  const handles = [
    layer.registerForwardHook((_module, _args, output) => {
      seen.activations = output;
    }),
    layer.registerFullBackwardHook((_module, _inputs, [gradients]) => {
      if (gradients) seen.gradients = gradients;
    }),
  ];
  const scores = model.forward(image);
  const label = scores.argmax({ dim: 1 }).item();
  model.zeroGrad();
  scores.at(0, label).backward();
  for (const handle of handles) handle.remove();

  const weights = seen.gradients.mean({ dim: [2, 3], keepdim: true });
  let cam = F.relu(weights.mul(seen.activations).sum({ dim: 1, keepdim: true }));
  cam = F.interpolate(cam, { size: image.shape.slice(2), mode: 'bilinear', alignCorners: false });
  cam = cam.sub(cam.min()).div(cam.max().sub(cam.min()));
  return { label, cam: cam.at(0, 0).tolist() };
}
