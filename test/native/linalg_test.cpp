// The factorisations' kernels on random shapes, where the sanitizers can see a block that strays over an edge.
#include "backend/cpu/linalg/blas.h"
#include "backend/cpu/linalg/factorizations.h"
#include "backend/cpu/linalg/spectral.h"
#include "test/native/support.h"

namespace tw::cpu {

// Eigen would add a minute to this build. Jest tests it, in wasm.
template <class T>
bool Spectral<T>::svd(const Matrix<T>&, const Matrix<double>&, const Matrix<T>&, const Matrix<T>&) {
  fail(kUnsupported, "the native build has no Eigen");
}
template <class T>
bool Spectral<T>::eigh(const Matrix<T>&, const Matrix<double>&, const Matrix<T>&) {
  fail(kUnsupported, "the native build has no Eigen");
}
template <class T>
bool Spectral<T>::eig(const Matrix<T>&, const Matrix<Complex>&, const Matrix<Complex>&) {
  fail(kUnsupported, "the native build has no Eigen");
}
template struct Spectral<double>;
template struct Spectral<Complex>;

namespace {

template <class T>
class Factorization : public testing::Test {
 protected:
  int side() { return static_cast<int>(random_.between(1, random_.flip() ? 20 : 100)); }

  void fill(const Matrix<T>& a) {
    const auto draw = [&] { return static_cast<float>(random_.between(-64, 64)) / 64; };
    for (T& element : std::span(a.data, a.rows * a.columns)) {
      element = draw();
      if constexpr (kIsComplex<T>) element.imag(draw());
    }
  }

  /// By plain loops.
  static void expect_product(const Matrix<T>& a, const Matrix<T>& b, const Matrix<T>& expected) {
    const double bound = (std::is_same_v<T, float> ? 1e-4 : 1e-12) * (1 + Blas<T>::largest(expected));
    for (int i = 0; i < a.rows; ++i) {
      for (int j = 0; j < b.columns; ++j) {
        T sum = 0;
        for (int k = 0; k < a.columns; ++k) sum += a.value(i, k) * b.value(k, j);
        ASSERT_LT(magnitude(sum - expected(i, j)), bound) << a.rows << " by " << b.columns;
      }
    }
  }

  static constexpr int kRounds = 6;

 private:
  test::Generator random_;
};

using ElementTypes = testing::Types<float, double, Complex>;
TYPED_TEST_SUITE(Factorization, ElementTypes);

TYPED_TEST(Factorization, FactorsMultiplyBackToTheirMatrix) {
  using T = TypeParam;
  using Temporary = TemporaryMatrix<T>;
  for (int round = 0; round < this->kRounds; ++round) {
    const int rows = this->side();
    const int columns = this->side();
    const int count = std::min(rows, columns);
    const Temporary a(rows, columns);
    this->fill(a);

    const Temporary q(rows, count);
    const Temporary r(count, columns);
    Factorizations<T>::qr(a, r, q);
    this->expect_product(q, r, a);

    const Temporary gram(columns, columns);
    const Temporary root(columns, columns);
    for (int i = 0; i < columns; ++i) gram(i, i) = 1;
    Blas<T>::add_product(1, a.adjoint(), a, gram);
    Blas<T>::copy(gram, root);
    ASSERT_EQ(Factorizations<T>::cholesky(root), 0);
    Blas<T>::clear_lower(root);
    this->expect_product(root.adjoint(), root, gram);

    const Temporary upper(rows, columns);
    const Temporary lower(rows, count);
    std::vector<int32_t> pivots(count);
    Blas<T>::copy(a, upper);
    Factorizations<T>::lu(upper, pivots.data());
    Blas<T>::copy(upper, lower);
    Blas<T>::clear_lower(lower.transposed());
    Blas<T>::clear_lower(upper);
    for (int i = 0; i < count; ++i) {
      lower(i, i) = 1;
      for (int j = 0; j < columns; ++j) std::swap(a(i, j), a(pivots[i] - 1, j));
    }
    this->expect_product(lower, upper, a);
  }
}

}  // namespace
}  // namespace tw::cpu
