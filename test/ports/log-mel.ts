// Whisper's front end: the log-mel spectrogram of 16 kHz audio, as in test/oracle/ports.py.
import * as tw from 'tensorweft';

const [RATE, N_FFT, HOP, BANDS] = [16000, 400, 160, 80];

/** Triangles of equal area, evenly spaced on Slaney's mel scale, which is linear up to 1 kHz (15 mels). */
function melFilters(device: tw.Device) {
  const step = Math.log(6.4) / 27;
  const mels = tw.linspace(0, 15 + Math.log(RATE / 2000) / step, BANDS + 2, { dtype: 'float64' }).unsqueeze(1);
  const edges = tw.where(mels.lt(15), mels.mul(1000 / 15), mels.sub(15).mul(step).exp().mul(1000));
  const [left, centre, right] = [edges.at(':-2'), edges.at('1:-1'), edges.at('2:')];
  const hertz = tw.fft.rfftfreq(N_FFT, 1 / RATE);
  const triangles = tw.minimum(hertz.sub(left).div(centre.sub(left)), right.sub(hertz).div(right.sub(centre))).relu();
  return triangles.mul(2).div(right.sub(left)).to(device, 'float32');
}

export function main(device: tw.Device, { audio }: { audio: tw.Tensor }) {
  const window = tw.hannWindow(N_FFT, { device });
  const power = tw.stft(audio, N_FFT, HOP, { window, returnComplex: true }).at('...', ':-1').abs().square();
  const logMel = melFilters(device).matmul(power).clamp(1e-10).log10();
  return tw.maximum(logMel, logMel.max().sub(8)).add(4).div(4).tolist();
}
