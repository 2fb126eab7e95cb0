#include "compile/shared_folds.h"

#include <map>
#include <string>

namespace tw::compile {
namespace {

/// How a buffer's elements are computed from captured storage, as bytes that are equal only if the elements are.
struct Recipe {
  /// A recipe spells out its inputs' recipes, so it can grow exponentially.
  static constexpr size_t kMaxBytes = 16 << 10;

  std::string text;
  /// The captured storages. The text has their addresses, which stay unique while a program holds them.
  std::vector<const Storage*> sources;
  bool is_known = true;

  void add_bytes(const void* bytes, size_t count) {
    is_known &= text.size() + count <= kMaxBytes;
    if (is_known) text.append(static_cast<const char*>(bytes), count);
  }
  void add(int64_t number) { add_bytes(&number, sizeof number); }
  void add(std::initializer_list<int64_t> numbers) {
    for (const int64_t number : numbers) add(number);
  }
  void add_scalar(Scalar number) {
    const auto real = number.as<double>();
    add_bytes(&real, sizeof real);
    add(number.as<int64_t>());
  }
  void add(const Expression& expression) {
    add(expression.size());
    for (const auto& [kind, op, operands] : expression.steps)
      add({static_cast<int>(kind), static_cast<int>(op), operands[0], operands[1], operands[2]});
    for (const Scalar constant : expression.constants) add_scalar(constant);
  }
  void add(const View& view, const Recipe& elements) {
    add({view.offset, view.rank(), std::ssize(elements.text)});
    for (int d = 0; d < view.rank(); ++d) add({view.shape[d], view.strides[d]});
    is_known &= elements.is_known;
    add_bytes(elements.text.data(), elements.text.size());
    if (is_known) sources.insert(sources.end(), elements.sources.begin(), elements.sources.end());
  }

  // What a command's result depends on, besides its views. Other commands seldom transform weights, and are not shared.
  void add_settings(auto& /*command*/) { is_known = false; }
  void add_settings(Transfer& /*command*/) {}
  void add_settings(Iota& /*command*/) {}
  void add_settings(Dequantize& command) { add(command.matrix.bits); }
  void add_settings(Gather& command) { add(command.dim); }
  void add_settings(Reduce& command) { add(static_cast<int>(command.reduction)); }
  void add_settings(Moments& command) { add({command.centred, command.scales_up}); }
  void add_settings(Map& command) {
    add({static_cast<int>(command.compute), std::ssize(command.inputs)});
    add(command.expression);
  }
  void add_settings(Gemm& command) {
    add_scalar(command.epilogue.alpha);
    add_scalar(command.epilogue.beta);
    add(command.epilogue.activation);
    for (const View* view : command.epilogue.views()) add(static_cast<bool>(*view));
  }
};

/// The recipe of a buffer that no command has written.
Recipe initial_recipe(const Buffer& buffer) {
  Recipe recipe;
  recipe.add({static_cast<int>(buffer.device), static_cast<int>(buffer.dtype), buffer.count});
  if (buffer.role == Buffer::Role::Captured) {
    recipe.add({'@', static_cast<int64_t>(reinterpret_cast<uintptr_t>(buffer.bound.get()))});
    recipe.sources.push_back(buffer.bound.get());
  } else if (buffer.role == Buffer::Role::Constant) {
    recipe.add('=');
    recipe.add_bytes(buffer.bound->host(), buffer.count * item_size(buffer.dtype));
  } else {
    recipe.add(static_cast<int>(buffer.contents));
  }
  return recipe;
}

std::map<Buffer*, Recipe> recipes_of(Commands& commands) {
  std::map<Buffer*, Recipe> recipes;
  for (Command& command : commands) {
    Recipe recipe;
    recipe.add(-1 - static_cast<int64_t>(command.index()));
    std::visit([&](auto& each) { recipe.add_settings(each); }, command);
    const Uses uses = uses_of(command);
    for (const Use& use : uses) {
      const auto [entry, is_new] = recipes.try_emplace(&Buffer::of(*use.view));
      if (is_new) entry->second = initial_recipe(*entry->first);
      recipe.add(*use.view, entry->second);
    }
    for (const Use& use : uses) {
      recipe.add(0);  // So that each output has a recipe of its own.
      if (use.writes) recipes[&Buffer::of(*use.view)] = recipe;
    }
  }
  return recipes;
}

}  // namespace

SharedFolds::SharedFolds(Commands& prologue) {
  static std::map<std::string, std::weak_ptr<Copy>> copies;
  std::erase_if(copies, [](const auto& entry) { return entry.second.expired(); });
  for (auto& [buffer, recipe] : recipes_of(prologue)) {
    if (buffer->role != Buffer::Role::Folded || !recipe.is_known) continue;
    std::weak_ptr<Copy>& known = copies[recipe.text];
    const std::shared_ptr<Copy> copy = known.expired() ? std::make_shared<Copy>() : known.lock();
    known = copy;
    folds_.push_back({buffer, std::move(recipe.sources), copy});
  }
}

void SharedFolds::share() const {
  for (const auto& [buffer, sources, copy] : folds_) {
    uint64_t stamp = 0;
    for (const Storage* source : sources) stamp += source->version();
    if (!copy->storage || copy->stamp != stamp || copy->storage->is_lost()) *copy = {buffer->bound, stamp};
    buffer->bound = copy->storage;
  }
}

}  // namespace tw::compile
