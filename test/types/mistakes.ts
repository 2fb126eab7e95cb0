// Each line with a comment must fail, with a short message that has the comment's text. No other line may.
import * as tw from 'tensorweft';

const { nn } = tw;
declare const x: tw.Tensor;
declare const anyModule: tw.nn.Module;
declare const plateau: tw.optim.lrScheduler.ReduceLROnPlateau;

tw.scope(async () => x); // a function that is not async
tw.scope(async () => anyModule.forward(x)); // a function that is not async
tw.scope(() => x.read()); // a function that is not async
tw.noGrad(async () => {}); // a function that is not async
nn.functional.mseLoss(x, x, { reduction: 'avg' }); // "mean" | "none" | "sum"
nn.functional.klDiv(x, x, { reduction: 'avg' }); // "batchmean" | "mean" | "none" | "sum"
new nn.CrossEntropyLoss({ reduction: 'avg' }); // "mean" | "none" | "sum"
new nn.ReLU().forward(x).notAnOp(); // 'notAnOp' does not exist on type 'Tensor'
new nn.MSELoss().forward(x, x).notAnOp(); // 'notAnOp' does not exist on type 'Tensor'
new nn.Sequential().at(0).forward(x).notAnOp(); // 'notAnOp' does not exist on type 'Tensor'
new nn.Sequential(new nn.LSTM(1, 1)); // is not assignable
new nn.ModuleDict({ wte: new nn.Embedding(1, 1) }).wpe; // 'wpe' does not exist
new tw.utils.data.DataLoader([{ image: x }], { collateFn: ([first]) => first.label }); // 'label' does not exist
plateau.step(); // Expected 1 arguments
