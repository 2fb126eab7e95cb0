#include "compile/operands.h"

namespace tw::program {
namespace {

struct Operands {
  std::string_view name;
  std::vector<View*> read;
  std::vector<View*> written;
  bool updates = false;  ///< Whether what is written is read first.
};

std::vector<View*> with(std::vector<View*> views, Epilogue& epilogue) {
  views.insert(views.end(), {&epilogue.scale, &epilogue.bias, &epilogue.addend});
  return views;
}

Operands operands(Map& c) {
  Operands all{"Map", {}, {&c.out}};
  for (View& input : c.inputs) all.read.push_back(&input);
  return all;
}

Operands operands(Resample& c) {
  if (c.mode == Resample::Mode::Route) return {"Resample", {&c.input, &c.chosen}, {&c.out}};
  return {"Resample", {&c.input}, {&c.chosen, &c.out}};
}

Operands operands(ReduceSegments& c) {
  return {"ReduceSegments", {&c.source, &c.starts, &c.picks, &c.weights, &c.places}, {&c.out}};
}

// clang-format off
Operands operands(Transfer& c)    { return {"Transfer", {&c.source}, {&c.out}}; }
Operands operands(Iota& c)        { return {"Iota", {}, {&c.out}}; }
Operands operands(Random& c)      { return {"Random", {}, {&c.out}}; }
Operands operands(Reduce& c)      { return {"Reduce", {&c.input}, {&c.out}}; }
Operands operands(FindExtreme& c) { return {"FindExtreme", {&c.input}, {&c.out}}; }
Operands operands(Softmax& c)     { return {"Softmax", {&c.input}, {&c.out}}; }
Operands operands(Normalize& c)   { return {"Normalize", {&c.input, &c.weight, &c.bias}, {&c.out}}; }
Operands operands(Scan& c)        { return {"Scan", {}, {&c.out}, true}; }
Operands operands(Sort& c)        { return {"Sort", {&c.input}, {&c.out}}; }
Operands operands(Gemm& c)        { return {"Gemm", with({&c.a, &c.b}, c.epilogue), {&c.out}}; }
Operands operands(Convolution& c) { return {"Convolution", with({&c.input, &c.weight}, c.epilogue), {&c.out}}; }
Operands operands(Gather& c)      { return {"Gather", {&c.source, &c.index}, {&c.out}}; }
Operands operands(Scatter& c)     { return {"Scatter", {&c.source, &c.index}, {&c.out}, true}; }
Operands operands(Require& c)     { return {"Require", {&c.violated}, {}}; }
Operands operands(ConvolutionInputGradient& c)  { return {"ConvolutionInputGradient", {&c.gradient, &c.weight}, {&c.out}}; }
Operands operands(ConvolutionWeightGradient& c) { return {"ConvolutionWeightGradient", {&c.gradient, &c.input}, {&c.out}}; }
Operands operands(SampledProduct& c) { return {"SampledProduct", {&c.a, &c.b, &c.a_rows, &c.b_rows}, {&c.out}}; }
// clang-format on

Operands operands_of(Command& command) {
  return std::visit([](auto& each) { return operands(each); }, command);
}

}  // namespace

std::vector<Use> uses_of(Command& command) {
  const auto [name, read, written, updates] = operands_of(command);
  std::vector<Use> uses;
  for (View* view : read) {
    if (*view) uses.push_back({view, true, false});
  }
  for (View* view : written) {
    if (*view) uses.push_back({view, updates, true});
  }
  return uses;
}

std::string_view name_of(Command& command) { return operands_of(command).name; }

}  // namespace tw::program
