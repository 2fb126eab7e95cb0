#include "lowering/fourier_tables.h"

#include <bit>
#include <cmath>
#include <list>
#include <numbers>

#include "core/backend.h"

namespace tw {
namespace {

struct Phasor {
  double real;
  double imaginary;
};

/// Gives exp(-2πik / period) as the product of a coarse and a fine root, since a sine and a cosine for each entry of a
/// long table would take longer than the transform.
class UnitRoots {
 public:
  explicit UnitRoots(int64_t period)
      : period_(period), shift_(period <= kMostDirect ? 0 : std::bit_width(static_cast<uint64_t>(period)) / 2) {
    for (int64_t k = 0; k < int64_t{1} << shift_; ++k) fine_.push_back(direct(k));
    for (int64_t k = 0; k < period; k += int64_t{1} << shift_) coarse_.push_back(direct(k));
  }

  Phasor operator()(int64_t k) const {
    if (4 * k % period_ == 0) return direct(k);
    const auto [a, b] = coarse_[k >> shift_];
    const auto [c, d] = fine_[k & (std::ssize(fine_) - 1)];
    return {a * c - b * d, a * d + b * c};
  }

 private:
  static constexpr int64_t kMostDirect = 4096;

  /// Whole quarter turns are taken out in integers, so that 1, i, -1 and -i are exact.
  Phasor direct(int64_t k) const {
    const int64_t quarters = (8 * k + period_) / (2 * period_);
    const double angle =
        std::numbers::pi / 2 * static_cast<double>(4 * k - quarters * period_) / static_cast<double>(period_);
    Phasor root{std::cos(angle), 0 - std::sin(angle)};
    for (int64_t turn = 0; turn < quarters; ++turn) root = {root.imaginary, 0 - root.real};
    return root;
  }

  int64_t period_;
  int shift_;
  std::vector<Phasor> fine_;
  std::vector<Phasor> coarse_;
};

/// A [1, count, 1, 2] on the CPU, whose entry k is the root of unity numbered `power_of(k)`, or 0 if that is negative.
View tabulate_roots(int64_t count, int64_t period, DType dtype, const std::function<int64_t(int64_t)>& power_of) {
  View table = View::empty({1, count, 1, 2}, dtype, Device::Cpu);
  const UnitRoots roots(period);
  const auto write = [&]<class T>(T* parts) {
    for (int64_t k = 0; k < count; ++k) {
      const int64_t power = power_of(k);
      const Phasor root = power < 0 ? Phasor{} : roots(power);
      *parts++ = static_cast<T>(root.real);
      *parts++ = static_cast<T>(root.imaginary);
    }
  };
  dtype == DType::Float64 ? write(table.data<double>()) : write(table.data<float>());
  return table;
}

enum class TableKind : uint8_t { Roots, Twiddles, Chirp, ChirpSpectrum };

struct CachedTable {
  TableKind kind;
  std::pair<int64_t, int64_t> sizes;
  View table;
};

/// Evicts the least recently used tables, until the rest are within the cache's limits.
void trim_tables(std::list<CachedTable>& tables) {
  // Enough for a prime length near a million, in float32.
  constexpr int64_t kMaxBytes = int64_t{64} << 20;
  constexpr int kMaxTables = 64;
  int64_t bytes = 0;
  int count = 0;
  tables.remove_if([&](const CachedTable& each) {
    const int64_t own_bytes = each.table.numel() * item_size(each.table.dtype());
    if (each.table.storage->is_lost() || bytes + own_bytes > kMaxBytes || count == kMaxTables) return true;
    bytes += own_bytes;
    ++count;
    return false;
  });
}

View cached_table(TableKind kind, std::pair<int64_t, int64_t> sizes, const View& like,
                  const std::function<View()>& make_on_cpu) {
  // Most recently used first. Never destroyed, since at exit a device may already be gone.
  static auto& tables = *new std::list<CachedTable>;
  const auto found = std::ranges::find_if(tables, [&](const CachedTable& each) {
    return each.kind == kind && each.sizes == sizes && each.table.dtype() == like.dtype() &&
           each.table.device() == like.device() && !each.table.storage->is_lost();
  });
  if (found != tables.end()) {
    tables.splice(tables.begin(), tables, found);
    return found->table;
  }
  View table = make_on_cpu();
  if (like.device() != Device::Cpu) {
    const View host = std::exchange(table, View::empty(table.shape, like.dtype(), like.device()));
    dispatch(Transfer{host, table});
  }
  table.storage->count_as_packed();
  tables.push_front({kind, sizes, table});
  trim_tables(tables);
  return table;
}

}  // namespace

View roots_of_unity(int64_t count, int64_t period, const View& like) {
  return cached_table(TableKind::Roots, {count, period}, like,
                      [&] { return tabulate_roots(count, period, like.dtype(), [](int64_t k) { return k; }); });
}

View twiddle_factors(int64_t rest, int64_t radix, const View& like) {
  return cached_table(TableKind::Twiddles, {rest, radix}, like, [&] {
    return tabulate_roots(rest * radix, rest * radix, like.dtype(), [&](int64_t i) { return i / radix * (i % radix); });
  });
}

View chirp(int64_t size, const View& like) {
  return cached_table(TableKind::Chirp, {size, 0}, like, [&] {
    return tabulate_roots(size, 2 * size, like.dtype(), [&](int64_t k) { return k * k % (2 * size); });
  });
}

View chirp_spectrum(int64_t size, int64_t padded, const View& like) {
  return cached_table(TableKind::ChirpSpectrum, {size, padded}, like, [&] {
    const int64_t period = 2 * size;
    const View circle = tabulate_roots(padded, period, like.dtype(), [&](int64_t position) {
      const int64_t k = std::min(position, padded - position);
      return k < size ? (period - k * k % period) % period : -1;
    });
    View spectrum = View::empty(circle.shape, like.dtype(), Device::Cpu);
    dispatch(Fourier{false, 1, circle, spectrum});
    return spectrum;
  });
}

}  // namespace tw
