#include "nn/convolution.h"
#include "nn/interpolation.h"
#include "ops/copying.h"
#include "ops/creation.h"
#include "ops/indexing.h"
#include "ops/pointwise.h"
#include "ops/products.h"
#include "ops/rearranging.h"
#include "ops/views.h"

namespace tw {
namespace {

enum class Mode : uint8_t { Nearest, Linear, Cubic };
enum class Outside : uint8_t { Zeros, Border, Reflection };

/// One input element that each grid point draws on.
struct Corner {
  Tensor position;
  Tensor weight;
};

struct Sampler {
  Mode mode;
  Outside outside;
  bool align_corners;

  /// Brings a coordinate back into the image, unless what lies outside is zeros.
  Term confine(Term x, double size) const {
    if (outside == Outside::Zeros) return x;
    if (outside == Outside::Reflection) {
      const double edge = align_corners ? 0 : -0.5;
      const double span = align_corners ? size - 1 : size;
      const Term within = fmod(where(lt(x, edge), edge - x, x - edge), 2 * span);
      x = where(span > 0, where(lt(within, span), within, 2 * span - within) + edge, 0);
    }
    return where(le(x, 0), 0, where(ge(x, size - 1), size - 1, x));
  }

  /// The neighbours along one dimension of coordinates from -1 to 1. Those outside have no weight.
  std::vector<Corner> neighbours(const Tensor& coordinates, int64_t extent) const {
    const auto size = static_cast<double>(extent);
    const auto to_pixels = [&](Term g) {
      const Term x = align_corners ? (g + 1) / 2 * (size - 1) : ((g + 1) * size - 1) / 2;
      return mode == Mode::Cubic ? x : confine(x, size);
    };
    const Tensor pixels = pointwise("grid_sample", Typing::Any, to_pixels, coordinates);
    std::vector<Corner> corners;
    const int reach = static_cast<int>(mode);
    for (int offset = mode == Mode::Cubic ? -1 : 0; offset <= reach; ++offset) {
      const auto locate = [&](Term x) {
        return mode == Mode::Nearest  ? round(x)
               : mode == Mode::Linear ? floor(x) + offset
                                      : confine(floor(x) + offset, size);
      };
      const Tensor position = pointwise("grid_sample", Typing::Any, locate, detach(pixels));
      const auto inside = [&](Term at) { return logical_and(ge(at, 0), lt(at, size)); };
      const auto weigh = [&](Term x, Term at) {
        const Term distance = offset > 0 ? offset - (x - floor(x)) : (x - floor(x)) - offset;
        if (mode == Mode::Nearest) return inside(at);
        const Term cubic =
            offset == 0 || offset == 1 ? cubic_near(distance, kCubicSharpness) : cubic_far(distance, kCubicSharpness);
        return where(inside(at), mode == Mode::Linear ? 1 - distance : cubic, 0);
      };
      const Tensor safe =
          pointwise("grid_sample", Typing::Any, [&](Term at) { return where(inside(at), at, 0); }, position);
      corners.push_back({to(safe, DType::Int32), pointwise("grid_sample", Typing::Any, weigh, pixels, position)});
    }
    return corners;
  }
};

}  // namespace

Tensor grid_sample(const Tensor& input, const Tensor& grid, std::string_view mode, std::string_view padding_mode,
                   std::optional<bool> align_corners) {
  const Sampler sampler{static_cast<Mode>(choose("mode", mode, {"nearest", "bilinear", "bicubic"})),
                        static_cast<Outside>(choose("paddingMode", padding_mode, {"zeros", "border", "reflection"})),
                        align_corners.value_or(false)};
  check_floating(input);
  check_alike({input, grid});
  const int spatial = input.rank() - 2;
  check((spatial == 2 || spatial == 3) && grid.rank() == input.rank() && grid.size(0) == input.size(0) &&
            grid.size(-1) == spatial,
        kShapeMismatch, "expected [n, c, h, w] with a grid of [n, h', w', 2], or the same in 3-d, but got ",
        input.shape(), " and ", grid.shape());
  const DType wide = compute_type(input.dtype());
  const Tensor images = flatten(to(batched(input, spatial), wide), 2);
  const Tensor points = unsqueeze(flatten(to(grid, wide), 1, spatial), 1);

  // A grid lists x first, so its coordinates run against the dimensions.
  std::vector<Corner> corners = sampler.neighbours(select(points, -1, spatial - 1), input.size(2));
  for (int d = 1; d < spatial; ++d) {
    std::vector<Corner> finer;
    for (const Corner& next : sampler.neighbours(select(points, -1, spatial - 1 - d), input.size(2 + d))) {
      for (const Corner& corner : corners)
        finer.push_back({corner.position * input.size(2 + d) + next.position, corner.weight * next.weight});
    }
    corners = std::move(finer);
  }
  Tensor out = Operand(0);
  for (const auto& [position, weight] : corners) {
    const Tensor values = gather_unchecked(images, 2, expand(position, {-1, input.size(1), -1}));
    out = pointwise(
        "grid_sample", Typing::Any, [](Term sum, Term v, Term w) { return sum + v * w; }, out, values, weight);
  }
  return to(view(out, input.shape().first(2) + grid.shape().slice(1, 1 + spatial)), input.dtype());
}

Tensor affine_grid(const Tensor& theta, const Dims& size, std::optional<bool> align_corners) {
  check_floating(theta);
  check(size.size() == 4 || size.size() == 5, kInvalidArgument, "size must be [n, c, h, w] or [n, c, d, h, w], but is ",
        size);
  const Dims extents = per_dimension(size, size.size(), "size", 1).from(2);
  const int spatial = extents.size();
  const Dims expected{size[0], spatial, spatial + 1};
  check(theta.shape() == expected, kShapeMismatch, "for size ", size, " theta must have shape ", expected, ", but has ",
        theta.shape());
  checked_numel(extents + Dims{size[0], spatial});

  const DType wide = compute_type(theta.dtype());
  Tensors coordinates;
  for (int d = spatial - 1; d >= 0; --d) {
    const double edge = extents[d] > 1 && align_corners.value_or(false) ? 1 : 1 - 1 / static_cast<double>(extents[d]);
    coordinates.push_back(expand(along(linspace(-edge, edge, extents[d], wide, theta.device()), d, spatial), extents));
  }
  coordinates.push_back(ones(extents, wide, theta.device()));
  const Tensor points = matmul(flatten(stack(coordinates, -1), 0, -2), transpose(to(theta, wide), 1, 2));
  return to(unflatten(points, 1, extents), theta.dtype());
}

}  // namespace tw
