// The square that a visitor draws in. It keeps strokes, not pixels, so that a drawing can be redrawn at any size.
import { drawStrokes, type Stroke } from '../strokes.js';

const PEN_WIDTH = 16;
const SAMPLE_POINTS = 60;

/** Digits for those who cannot draw, as SVG paths in the canvas's 280 pixels. */
const SAMPLES = [
  'M145 50C80 50 65 225 132 230C205 230 215 55 145 50',
  'M152 48L128 232',
  'M88 90C110 30 200 45 180 115C165 165 120 195 82 225L205 220',
  'M92 66C175 20 220 110 128 134C225 130 205 260 84 218',
  'M108 52L80 155L205 148L172 150L180 55L166 235',
  'M196 54L112 58L98 130C220 95 215 265 84 216',
  'M172 46C90 85 65 228 138 230C210 228 205 110 98 168',
  'M80 64L198 60L124 234',
  'M140 134C50 80 130 25 172 58C205 90 160 120 140 134C50 200 110 240 148 230C200 215 185 165 140 134',
  'M184 78C150 20 70 70 96 122C120 160 180 125 184 78L166 236',
];

function sampleStroke(digit: number): Stroke {
  const path = document.createElementNS('http://www.w3.org/2000/svg', 'path');
  path.setAttribute('d', SAMPLES[digit]);
  return Array.from({ length: SAMPLE_POINTS + 1 }, (_, index) => {
    const { x, y } = path.getPointAtLength((path.getTotalLength() * index) / SAMPLE_POINTS);
    return [x, y];
  });
}

export class Sketch {
  strokes: Stroke[] = [];
  readonly #context: CanvasRenderingContext2D;
  readonly #onChange: () => void;
  #isSample = false;

  /** A mouse, a pen or a finger draws, and a digit's key shows its sample. */
  constructor(canvas: HTMLCanvasElement, onChange: () => void) {
    this.#context = canvas.getContext('2d') as CanvasRenderingContext2D;
    this.#onChange = onChange;
    const extend = ({ offsetX, offsetY }: PointerEvent) => {
      const scale = canvas.width / canvas.clientWidth;
      this.strokes.at(-1)?.push([offsetX * scale, offsetY * scale]);
      this.#paint();
    };
    canvas.addEventListener('pointerdown', (event) => {
      if (!event.isPrimary || event.button !== 0) return;
      if (this.#isSample) this.clear();
      canvas.setPointerCapture(event.pointerId);
      this.strokes.push([]);
      extend(event);
    });
    canvas.addEventListener('pointermove', (event) => {
      if (event.isPrimary && canvas.hasPointerCapture(event.pointerId)) extend(event);
    });
    canvas.addEventListener('lostpointercapture', onChange);
    canvas.addEventListener('keydown', ({ key }) => /^\d$/.test(key) && this.showSample(Number(key)));
  }

  clear(): void {
    this.#replace([]);
  }

  showSample(digit: number): void {
    this.#replace([sampleStroke(digit)]);
  }

  #replace(strokes: Stroke[]): void {
    [this.strokes, this.#isSample] = [strokes, strokes.length > 0];
    this.#paint();
    this.#onChange();
  }

  #paint(): void {
    const { width, height } = this.#context.canvas;
    this.#context.clearRect(0, 0, width, height);
    drawStrokes(this.#context, this.strokes, PEN_WIDTH);
  }
}
