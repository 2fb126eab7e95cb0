export type Stroke = [x: number, y: number][];

/** Draws in white, with a round pen. */
export function drawStrokes(context: CanvasDrawPath & CanvasPath, strokes: Stroke[], penWidth: number): void {
  Object.assign(context, { strokeStyle: 'white', lineWidth: penWidth, lineCap: 'round', lineJoin: 'round' });
  for (const stroke of strokes) {
    context.beginPath();
    for (const [x, y] of stroke) context.lineTo(x, y);
    context.stroke();
  }
}
