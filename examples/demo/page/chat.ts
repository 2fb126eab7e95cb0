import { DEFAULT_MODEL } from '../../chat/default-model.js';
import type { Files, Piece } from '../engine/chat.js';
import type { Job } from './activity.js';
import { DEVICE_NAMES, device } from './devices.js';
import { counted, element } from './dom.js';
import { download, hubUrl } from './download.js';
import { Engine, LET_IT_FINISH } from './engine.js';
import { Panel } from './panel.js';
import { deleteSavedModel, findSavedModel, hasSavedModel, saveModel } from './saved-model.js';

/** The log follows a reply only while it is scrolled to within this many pixels of its end. */
const FOLLOW_MARGIN = 60;

const bubble = (className: string, text: string) => Object.assign(element('p', text), { className });

/** Sets up the panel that chats with a language model. */
export function setUpChat(): void {
  const [panel, engine] = [new Panel('chat'), new Engine('chat')];
  const [log, input] = [panel.find('.log'), panel.find<HTMLInputElement>('.question')];
  let model: File | Files | undefined;

  function setModel(source: File | Files | undefined): void {
    model = source;
    panel.find<HTMLFieldSetElement>('fieldset').disabled = !source;
    log.dataset.empty = source ? 'Ask it something.' : 'Load a model to start.';
    log.replaceChildren();
  }

  async function showWhetherSaved(): Promise<void> {
    const isSaved = await hasSavedModel();
    panel.find('.default').textContent = isSaved ? 'Load SmolLM2 (saved here)' : 'Download SmolLM2 (270 MB)';
    panel.find('.delete').hidden = !isSaved;
  }

  async function load(job: Job, source: File | Files): Promise<string> {
    setModel(undefined);
    const { megabytes, hasTemplate } = await engine.load(job, [source], (chat) => chat.load(source));
    setModel(source);
    const name = source instanceof File ? source.name : 'SmolLM2';
    const caveat = hasTemplate ? '' : ' It has no chat template, so it will continue your text.';
    return `${name} is ready, in ${megabytes.toFixed(megabytes < 10 ? 2 : 0)} MB.${caveat}`;
  }

  async function loadDefault(job: Job): Promise<string> {
    const saved = await job.wait(findSavedModel());
    if (saved) return load(job, saved);
    const published: Files = {};
    for (const name of DEFAULT_MODEL.files) {
      published[name] = await download(job, hubUrl(DEFAULT_MODEL.repository, name), `SmolLM2's ${name}`);
    }
    setModel(undefined);
    // This worker is replaced at once, which gives back the memory that quantising took.
    const quantized = await engine.load(job, [], (chat) => chat.quantize(published));
    job.show({ state: 'loading', message: 'Saving the model for your next visit…' });
    const isSaved = await job.wait(saveModel(quantized).finally(showWhetherSaved));
    return `${await load(job, quantized)}${isSaved ? '' : ' This browser would not save it for your next visit.'}`;
  }

  async function reply(job: Job, message: string): Promise<string> {
    if (model && !engine.holds(model)) await load(job, model);
    const [on, temperature] = [device(), panel.find<HTMLInputElement>('.temperature').valueAsNumber];
    const [question, answer, speed] = [bubble('user', message), bubble('assistant', ''), bubble('speed note', '')];
    input.value = '';
    log.append(question, answer, speed);
    log.scrollTop = log.scrollHeight;
    // A screen reader waits for the whole reply.
    log.ariaBusy = 'true';
    job.signal.addEventListener('abort', () => log.removeAttribute('aria-busy'));

    function onOutput({ text, tokens, msPerToken }: Piece): void {
      const follows = log.scrollHeight - log.scrollTop - log.clientHeight < FOLLOW_MARGIN;
      const rate = msPerToken ? `, ${(1000 / msPerToken).toFixed(1)} a second` : '';
      answer.append(text);
      speed.textContent = `${counted(tokens, 'token')}${rate} on ${DEVICE_NAMES[on]}`;
      if (follows) log.scrollTop = log.scrollHeight;
      job.show({ state: 'running', message: 'Replying…' });
    }

    try {
      const isComplete = await engine.call(job, (chat) => chat.reply(message, on, temperature), {
        onOutput,
        onStop: (chat) => chat.stop(),
      });
      return isComplete ? 'Ready for your next message.' : 'The reply reached its greatest length.';
    } catch (error) {
      // After a failure the model has forgotten this turn, so the visitor gets the message back.
      if (!job.signal.aborted) {
        for (const part of [question, answer, speed]) part.remove();
        input.value ||= message;
      }
      throw error;
    }
  }

  async function clear(job: Job): Promise<string> {
    log.replaceChildren();
    if (engine.holds(model)) await engine.call(job, (chat) => chat.clear(), LET_IT_FINISH);
    return 'The model has forgotten the last chat.';
  }

  async function deleteSaved(job: Job): Promise<string> {
    await job.wait(deleteSavedModel().then(showWhetherSaved));
    return 'The saved model is deleted.';
  }

  panel.onClick('.default', () => panel.start(loadDefault));
  panel.onClick('.delete', () => panel.start(deleteSaved));
  panel.onClick('.new', () => panel.start(clear));
  panel.onFiles(([file]) => panel.start((job) => load(job, file)));
  panel.onSubmit(() => {
    const message = input.value.trim();
    if (message) panel.start((job) => reply(job, message));
  });
  setModel(undefined);
  showWhetherSaved();
}
