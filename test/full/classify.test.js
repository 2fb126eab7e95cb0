import { execFileSync } from 'node:child_process';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import sharp from 'sharp';
import * as tw from 'tensorweft';
import { loadSafetensors } from 'tensorweft/io';
import { downloadWeights } from '../../examples/classify/hub.js';
import { loadPhoto } from '../../examples/classify/photo.js';
import { ResNet18 } from '../../examples/classify/resnet.js';
import { pytorch } from '../../scripts/lib/toolchain.js';
import { usePage } from '../support/browser.js';

const folder = mkdtempSync(join(tmpdir(), 'tensorweft-'));
const [photo, input] = [join(folder, 'photo.jpg'), join(folder, 'input.bin')];
const weights = await downloadWeights();
const inPage = usePage({ files: { '/weights': weights, '/input': input } });
let expected;

const largestError = (logits) => Math.max(...expected.map((value, i) => Math.abs(value - logits[i])));

beforeAll(async () => {
  await tw.init();
  const drawing =
    '<svg width="320" height="240"><rect width="320" height="240" fill="#8bd"/><circle cx="150" cy="130" r="80" fill="orange"/></svg>';
  await sharp(Buffer.from(drawing)).toFile(photo);
  writeFileSync(input, (await loadPhoto(photo)).toTypedArray());
  expected = JSON.parse(execFileSync(await pytorch(), ['-B', 'test/oracle/resnet.py', weights, input]));
}, 900_000);
afterAll(() => rmSync(folder, { recursive: true }));

test("the logits on 'cpu' are PyTorch's", async () => {
  const net = new ResNet18().eval();
  net.loadStateDict(await loadSafetensors(weights));
  expect(largestError(net.forward(await loadPhoto(photo)).toTypedArray())).toBeLessThan(1e-3);
});

test("the logits on 'webgl' are PyTorch's", async () => {
  const logits = await inPage(async (tw) => {
    const { loadSafetensors } = await import('tensorweft/io');
    const { ResNet18 } = await import('/examples/classify/resnet.js');
    const net = new ResNet18().eval().to('webgl');
    net.loadStateDict(await loadSafetensors('/weights'));
    const image = tw.frombuffer(await (await fetch('/input')).arrayBuffer(), 'float32').view(1, 3, 224, 224);
    return [...(await tw.noGrad(() => net.forward(image.to('webgl'))).read())];
  });
  expect(largestError(logits)).toBeLessThan(1e-3);
});

test('the example prints five labels, the likeliest first', () => {
  const lines = execFileSync(process.execPath, ['examples/classify/main.js', photo, '--weights', weights], {
    encoding: 'utf8',
  })
    .trimEnd()
    .split('\n');
  expect(lines).toEqual(Array(5).fill(expect.stringMatching(/^ *[\d.]+% {2}[A-Za-z]/)));
  expect(Number.parseFloat(lines[0])).toBeCloseTo(100 * tw.tensor(expected).softmax(0).amax().item(), 0);
});

test.each([
  ['grey', (image) => image.greyscale().toColourspace('b-w').jpeg()],
  ['CMYK', (image) => image.toColourspace('cmyk').jpeg()],
  ['16-bit, with transparency', (image) => image.ensureAlpha(0.5).toColourspace('rgb16').png()],
  ['tiny', (image) => image.resize(3, 9).webp()],
])('a photo that is %s loads', async (_, convert) => {
  writeFileSync(join(folder, 'variant'), await convert(sharp(photo)).toBuffer());
  expect((await loadPhoto(join(folder, 'variant'))).shape).toEqual([1, 3, 224, 224]);
});

test('a photo that a phone stored sideways loads upright', async () => {
  await sharp(photo).rotate(270).withMetadata({ orientation: 6 }).toFile(join(folder, 'sideways.jpg'));
  const difference = (await loadPhoto(join(folder, 'sideways.jpg'))).sub(await loadPhoto(photo));
  expect(difference.abs().mean().item()).toBeLessThan(0.05);
});
