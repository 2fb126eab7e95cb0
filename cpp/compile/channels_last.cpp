#include "compile/passes.h"
#include "compile/rewriter.h"
#include "core/backend.h"

namespace tw::compile {
namespace {

/// A buffer that was traced as [batch, channels, pixels], and is held in `storage` as [batch, pixels, channels].
struct ChannelsLastBuffer {
  Ref<Storage> storage;
  int64_t batch;
  int64_t channels;
  bool is_restored = false;  ///< Whether the original has been filled too, for a command that needs it.

  int64_t pixels() const { return storage->count / (batch * channels); }

  /// The same elements in the channels-last storage. There is no such view if one of the dimensions crosses from
  /// pixels to channels, or from channels to images.
  std::optional<View> find(const View& view) const {
    const int64_t plane = pixels();
    const int64_t image = plane * channels;
    int64_t last_pixel = view.offset % plane;
    int64_t last_channel = view.offset % image / plane;
    View found{storage, view.offset / image * image + last_pixel * channels + last_channel, view.shape, view.strides};
    for (int d = 0; d < view.rank(); ++d) {
      const int64_t stride = view.strides[d];
      if (view.shape[d] == 1 || stride % image == 0) continue;
      if (stride < 0) return std::nullopt;
      const bool is_channel = stride % plane == 0;
      (is_channel ? last_channel : last_pixel) += (view.shape[d] - 1) * (is_channel ? stride / plane : stride);
      found.strides[d] = is_channel ? stride / plane : stride * channels;
    }
    if (last_pixel >= plane || last_channel >= channels) return std::nullopt;
    return found;
  }
};

class ChannelsLastPass {
 public:
  void operator()(Command& command, Rewriter& rewriter) {
    rewriter_ = &rewriter;
    if (!std::visit([&](auto& each) { return rewrite(each); }, command)) {
      for (const Use& use : uses_of(command)) {
        if (use.reads) restore(*use.view);
      }
    }
    rewriter.emit(std::move(command));
  }

 private:
  // Each overload returns false if the command needs its inputs in their original layout.
  static bool rewrite(auto& /*command*/) { return false; }

  bool rewrite(Convolution& command) {
    for (View* view : {&command.input, &command.weight}) redirect(*view);
    for (View* view : command.epilogue.views()) redirect(*view);
    convert_images(command.out);
    return true;
  }

  bool rewrite(ConvolutionInputGradient& command) {
    for (View* view : {&command.gradient, &command.weight}) redirect(*view);
    convert_images(command.out);
    return true;
  }

  bool rewrite(ConvolutionWeightGradient& command) {
    for (View* view : {&command.gradient, &command.input}) redirect(*view);
    return true;
  }

  bool rewrite(Map& command) {
    bool has_images = false;
    for (View& input : command.inputs) has_images |= redirect(input) && input.rank() > 2 && input.strides[1] == 1;
    if (has_images) convert_images(command.out);
    return true;
  }

  bool rewrite(Reduce& command) {
    command.out = command.out.reshape(command.input.shape.with(1, 1)).value();
    return convert_slabs({&command.input}, {&command.out});
  }

  bool rewrite(Resample& command) {
    if (command.mode == Resample::Mode::Route) return convert_slabs({&command.input, &command.chosen}, {&command.out});
    if (command.chosen) return convert_slabs({&command.input}, {&command.out, &command.chosen});
    return convert_slabs({&command.input}, {&command.out});
  }

  ChannelsLastBuffer* channels_last_of(const View& view) {
    const auto found = converted_.find(view.storage.get());
    return found != converted_.end() ? &found->second : nullptr;
  }

  void restore(const View& view) {
    ChannelsLastBuffer* held = channels_last_of(view);
    if (held == nullptr || std::exchange(held->is_restored, true)) return;
    const Dims shape{held->batch, held->channels, held->pixels()};
    const View original{view.storage, 0, shape, contiguous_strides(shape)};
    rewriter_->emit(Map{Expression::identity(), compute_type(view.dtype()), {held->find(original).value()}, original});
  }

  /// Points an input that may have any strides at its channels-last form, if it can, and returns whether it did.
  bool redirect(View& view) {
    const ChannelsLastBuffer* held = channels_last_of(view);
    const std::optional<View> found = held != nullptr ? held->find(view) : std::nullopt;
    found ? void(view = *found) : restore(view);
    return found.has_value();
  }

  bool can_convert(const View& out) const {
    return rewriter_->is_only_write(out) && out.is_contiguous() && !Buffer::of(out).is_invariant;
  }

  const ChannelsLastBuffer& convert(const View& out, int64_t batch, int64_t channels) {
    return converted_[out.storage.get()] = {make_ref<Buffer>(Buffer::Role::Temporary, *out.storage), batch, channels};
  }

  void convert_images(View& out) {
    if (can_convert(out) && out.shape[1] > 1 && numel(out.shape.from(2)) > 1) {
      out = convert(out, out.shape[0], out.shape[1]).find(out).value();
    }
  }

  /// Where the middle of [outer, size, inner] lies among the pixels, the channels can move from `outer` to `inner`.
  bool convert_slabs(std::initializer_list<View*> inputs, std::initializer_list<View*> outputs) {
    const ChannelsLastBuffer* first = channels_last_of(**inputs.begin());
    if (first == nullptr) return false;
    const int64_t batch = first->batch;
    const int64_t channels = first->channels;
    const auto is_alike = [&](const View* view) {
      const ChannelsLastBuffer* held = channels_last_of(*view);
      return held != nullptr && held->batch == batch && held->channels == channels && is_whole(*view) &&
             view->shape[0] % (batch * channels) == 0;
    };
    // With a single pixel left, the two layouts are one.
    const auto has_one_pixel = [&](const View* out) { return out->numel() == batch * channels; };
    const auto suits = [&](const View* out) { return has_one_pixel(out) || can_convert(*out); };
    if (!std::ranges::all_of(inputs, is_alike) || !std::ranges::all_of(outputs, suits)) return false;

    const auto turn = [&](View& view, const Ref<Storage>& storage) {
      const Dims shape{view.shape[0] / channels, view.shape[1], view.shape[2] * channels};
      view = {storage, view.offset, shape, contiguous_strides(shape)};
    };
    for (View* input : inputs) turn(*input, channels_last_of(*input)->storage);
    for (View* out : outputs) turn(*out, has_one_pixel(out) ? out->storage : convert(*out, batch, channels).storage);
    return true;
  }

  Rewriter* rewriter_ = nullptr;
  std::unordered_map<const Storage*, ChannelsLastBuffer> converted_;
};

}  // namespace

void prefer_channels_last(Commands& commands) { Rewriter::run(commands, ChannelsLastPass()); }

}  // namespace tw::compile
