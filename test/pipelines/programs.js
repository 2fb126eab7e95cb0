// Programs that reach ONNX Runtime through other packages. They know nothing of Tensorweft.
//
// Each loads its model, and gives a function that does the work once. `host` finds files, in Node.js or in a page.

const SENTENCES = [
  'A loom holds the warp under tension.',
  'The weaver passes the weft between the threads of the warp, and beats it into place.',
  'What is a tensor?',
  'Linen is made from the fibres of the flax plant, and was woven in Egypt thousands of years ago.',
  'Punched cards told the Jacquard machine which threads to lift.',
  'Silk is strong.',
  'In a twill, each thread of the weft passes over two or more threads of the warp, and each row is offset from the last, which gives denim its diagonal ribs.',
  'Wool keeps its wearer warm even when it is wet.',
];

async function pipeline(task, host, { model, dtype, device }) {
  const transformers = await import('@huggingface/transformers');
  transformers.env.useBrowserCache = false;
  return transformers.pipeline(task, host.model(model), { dtype, device });
}

async function embed(host, options) {
  const extractor = await pipeline('feature-extraction', host, options);
  return async () => {
    const vectors = [];
    for (const text of [...SENTENCES, SENTENCES]) {
      vectors.push(...(await extractor(text, { pooling: 'mean', normalize: true })).data);
    }
    return vectors;
  };
}

async function generate(host, options) {
  const generator = await pipeline('text-generation', host, options);
  const messages = [{ role: 'user', content: 'What is the capital of France? Tell me about it.' }];
  return async () => {
    const [{ generated_text }] = await generator(messages, { min_new_tokens: 24, max_new_tokens: 24 });
    return generated_text.at(-1).content;
  };
}

async function transcribe(host, options) {
  const transcriber = await pipeline('automatic-speech-recognition', host, options);
  const audio = new Float32Array(options.audio ?? (await host.read('speech.pcm')));
  return async () => (await transcriber(audio, { language: 'en' })).text;
}

async function classify(host, options) {
  const classifier = await pipeline('image-classification', host, options);
  const { RawImage } = await import('@huggingface/transformers');
  const image = await RawImage.fromBlob(new Blob([await host.read('ball.png')]));
  return () => classifier(image);
}

async function speak(host, { model, dtype, device, text }) {
  const { KokoroTTS } = await import('kokoro-js');
  const speaker = await KokoroTTS.from_pretrained(host.model(model), { dtype, device });
  return async () => Array.from((await speaker.generate(text)).audio);
}

/** The start and end of each utterance, in milliseconds. */
async function detectSpeech(host) {
  const { NonRealTimeVAD } = (await import('@ricky0123/vad-web')).default;
  const detector = await NonRealTimeVAD.new({
    modelURL: 'node_modules/@ricky0123/vad-web/dist/silero_vad_legacy.onnx',
    modelFetcher: host.read,
    ortConfig: host.findOrtFiles,
  });
  const speech = new Float32Array(await host.read('speech.pcm'));
  const period = speech.length + 3 * 16000;
  const audio = new Float32Array(4 * period);
  for (let start = 0; start < audio.length; start += period) audio.set(speech, start + 16000);
  return async () => {
    const utterances = [];
    for await (const { start, end } of detector.run(audio, 16000)) utterances.push([start, end]);
    return utterances;
  };
}

/** In a page, plays speech in place of a microphone, and gives the length in seconds of what was heard. */
async function listen(host, { version }) {
  const { MicVAD } = (await import('@ricky0123/vad-web')).default;
  const context = new AudioContext({ sampleRate: 16000 });
  const speech = new Float32Array(await host.read('speech.pcm'));
  const buffer = context.createBuffer(1, speech.length + 3 * 16000, 16000);
  buffer.copyToChannel(speech, 0);
  const microphone = context.createMediaStreamDestination();
  const heard = Promise.withResolvers();
  await MicVAD.new({
    model: version,
    baseAssetPath: '/app/node_modules/@ricky0123/vad-web/dist/',
    ortConfig: host.findOrtFiles,
    getStream: async () => microphone.stream,
    onSpeechEnd: (audio) => heard.resolve(audio.length / 16000),
  });
  return () => {
    const player = new AudioBufferSourceNode(context, { buffer });
    player.connect(microphone);
    player.start();
    return heard.promise;
  };
}

const PROGRAMS = { embed, generate, transcribe, classify, speak, detectSpeech, listen };

/** What a test or a benchmark can ask of the process or the page. */
export function requestsOn(host) {
  let run;
  return {
    async load({ program, ...options }) {
      run = await PROGRAMS[program](host, options);
    },
    run: () => run(),
    time: async () => void (await run()),
  };
}
