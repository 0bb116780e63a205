// Complex numbers for host and device. <complex> would triple a kernel's compile time.
#pragma once

namespace tilewright {

template <class T>
struct alignas(2 * sizeof(T)) Complex {
  T real;
  T imag;

  constexpr Complex operator-() const { return {-real, -imag}; }

  constexpr Complex& operator+=(Complex other) {
    real += other.real;
    imag += other.imag;
    return *this;
  }

  [[nodiscard]] constexpr Complex conjugate() const { return {real, -imag}; }

  constexpr bool operator==(const Complex&) const = default;
  constexpr bool operator==(T value) const { return real == value && imag == 0; }
};

}  // namespace tilewright
