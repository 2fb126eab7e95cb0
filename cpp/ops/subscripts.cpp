#include "ops/subscripts.h"

#include <charconv>

#include "ops/views.h"

namespace tw {
namespace {

bool is_ellipsis(const Subscript& subscript) {
  const auto* text = std::get_if<std::string>(&subscript);
  return text != nullptr && *text == "...";
}

struct Range {
  int64_t start;
  int64_t count;
  int64_t step;
};

/// Resolves 'start:stop:step' against a size, as Python does.
Range parse_slice(std::string_view text, int64_t size) {
  std::array<std::optional<int64_t>, 3> parts;
  size_t part = 0;
  for (const char *next = text.data(), *end = next + text.size(); next != end;) {
    if (*next == ' ' || (*next == ':' && ++part < parts.size())) {
      ++next;
      continue;
    }
    int64_t number = 0;
    const auto [after, error] = std::from_chars(next, end, number);
    check(error == std::errc() && !parts[part], kInvalidArgument, "'", text, "' is not a slice such as '1:-1:2'");
    parts[part] = number;
    next = after;
  }
  const int64_t step = std::clamp(parts[2].value_or(1), -kMaxElements, kMaxElements);
  check(part > 0 && step > 0, kInvalidArgument, "'", text, "' is not a slice such as '1:-1:2'");
  const auto bound = [&](int64_t index) { return std::clamp<int64_t>(index < 0 ? index + size : index, 0, size); };
  const int64_t start = bound(parts[0].value_or(0));
  return {start, ceil_div(std::max<int64_t>(bound(parts[1].value_or(size)) - start, 0), step), step};
}

}  // namespace

Tensor at(const Tensor& input, const std::vector<Subscript>& subscripts) {
  const auto ellipses = std::ranges::count_if(subscripts, is_ellipsis);
  const auto taken =
      std::ranges::count_if(subscripts, [](const Subscript& each) { return each.index() > 0; }) - ellipses;
  check(ellipses <= 1, kInvalidArgument, "'...' can appear only once");
  check(taken <= input.rank(), kIndexOutOfRange, taken, " indices are too many for shape ", input.shape());

  Tensor out = view(input, input.shape());
  int dim = 0;
  for (const Subscript& subscript : subscripts) {
    if (is_ellipsis(subscript)) {
      dim += input.rank() - static_cast<int>(taken);
    } else if (const auto* index = std::get_if<int64_t>(&subscript)) {
      out = select(out, dim, *index);
    } else if (const auto* text = std::get_if<std::string>(&subscript)) {
      const auto [start, count, step] = parse_slice(*text, out.size(dim));
      out = slice(out, dim++, start, count, step);
    } else {
      out = unsqueeze(out, dim++);
    }
  }
  return out;
}

}  // namespace tw
