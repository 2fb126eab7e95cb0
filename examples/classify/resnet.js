// ResNet-18, with the member names that torchvision and timm use, so that their weights load as they are.
import * as tw from 'tensorweft';

const { nn } = tw;
const F = nn.functional;

/**
 * @param {number} inputs
 * @param {number} outputs
 * @param {number} kernel
 * @param {number} stride
 */
const convolution = (inputs, outputs, kernel, stride) =>
  new nn.Conv2d(inputs, outputs, kernel, { stride, padding: kernel >> 1, bias: false });

class BasicBlock extends nn.Module {
  /**
   * @param {number} inputs
   * @param {number} outputs
   * @param {number} stride
   */
  constructor(inputs, outputs, stride) {
    super();
    this.conv1 = convolution(inputs, outputs, 3, stride);
    this.bn1 = new nn.BatchNorm2d(outputs);
    this.conv2 = convolution(outputs, outputs, 3, 1);
    this.bn2 = new nn.BatchNorm2d(outputs);
    this.downsample =
      stride === 1
        ? new nn.Identity()
        : new nn.Sequential(convolution(inputs, outputs, 1, stride), new nn.BatchNorm2d(outputs));
  }

  /** @param {tw.Tensor} x */
  forward(x) {
    return tw.scope(() => {
      const hidden = this.bn1.forward(this.conv1.forward(x)).relu_();
      return this.bn2.forward(this.conv2.forward(hidden)).add_(this.downsample.forward(x)).relu_();
    });
  }
}

/**
 * @param {number} inputs
 * @param {number} outputs
 */
const stage = (inputs, outputs) =>
  new nn.Sequential(new BasicBlock(inputs, outputs, outputs / inputs), new BasicBlock(outputs, outputs, 1));

export class ResNet18 extends nn.Module {
  conv1 = convolution(3, 64, 7, 2);
  bn1 = new nn.BatchNorm2d(64);
  layer1 = stage(64, 64);
  layer2 = stage(64, 128);
  layer3 = stage(128, 256);
  layer4 = stage(256, 512);
  fc = new nn.Linear(512, 1000);

  /** @param {tw.Tensor} images Normalised, of [batch, 3, height, width]. */
  forward(images) {
    return tw.scope(() => {
      let x = F.maxPool2d(this.bn1.forward(this.conv1.forward(images)).relu_(), 3, { stride: 2, padding: 1 });
      for (const layer of [this.layer1, this.layer2, this.layer3, this.layer4]) x = layer.forward(x);
      return this.fc.forward(F.adaptiveAvgPool2d(x, 1).flatten(1));
    });
  }
}
