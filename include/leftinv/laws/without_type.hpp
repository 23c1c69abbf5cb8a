// The law that a model from load_any is the model that was saved.
#pragma once

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <iterator>
#include <string>

#include "leftinv/any_model.hpp"
#include "leftinv/laws/numbers.hpp"

namespace leftinv::detail::laws {

inline std::string bytes_of(const std::filesystem::path& path) {
  std::ifstream file(path, std::ios::binary);
  return {std::istreambuf_iterator<char>(file), {}};
}

// The largest difference in anything that the facts allow. `saved` is the file of `typed`.
inline double effect_of_losing_the_type(AnyModel<double> typed, const std::filesystem::path& saved,
                                        const Matrix& x, const Matrix& context) {
  AnyModel<double> loaded = load_any<double>(saved);
  const std::filesystem::path again = saved.string() + ".again";
  save(loaded, again);
  if (bytes_of(again) != bytes_of(saved) || loaded.description() != typed.description())
    return never;
  if (context.cols() > 0) {
    typed = typed.given(context);
    loaded = loaded.given(context);
  }
  double most = 0;
  const auto compare = [&](const auto& ask) {
    most = std::max(most, difference(ask(loaded), ask(typed)));
  };
  using Any = const AnyModel<double>&;
  const Claims& claims = network_of(typed).definition().claims;
  const Matrix y = typed(x);
  const Matrix targets = normal(y.rows(), y.cols());
  compare([&](Any model) -> Matrix { return model(x); });
  compare([&](Any model) -> Matrix {
    return gradient(model, Dataset<double>(x, targets), SquaredError{}).parameters;
  });
  if (claims.no_inverse.empty()) compare([&](Any model) -> Matrix { return model.inverse(y); });
  if (claims.no_bijection.empty()) compare([&](Any model) -> Matrix { return model.log_det(x); });
  if (claims.no_base.empty())
    compare([&](Any model) -> Matrix { return model.sample(x.rows(), Seed{1}); });
  if (claims.no_base.empty() && claims.no_bijection.empty() && !claims.has_thin_base)
    compare([&](Any model) -> Matrix { return model.log_prob(y); });
  return most;
}

}  // namespace leftinv::detail::laws
