// The identity of a training problem: its options, model, rows and loss, but not the parameters
// that it starts from. A checkpoint resumes only a problem with its own identity, and all processes
// of a cluster must have the same one.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <locale>
#include <span>
#include <sstream>
#include <string>
#include <string_view>
#include <vector>

#include "leftinv/base/fingerprint.hpp"
#include "leftinv/runtime/network.hpp"
#include "leftinv/runtime/training/batches.hpp"
#include "leftinv/runtime/training/state.hpp"

namespace leftinv::detail {

inline std::string options_text(const FitOptions& o, Index rows) {
  std::ostringstream text;
  text.imbue(std::locale::classic());
  text.precision(15);
  text << "rows " << rows << "\nsteps " << o.steps << "\nbatch " << o.batch << "\nlearning_rate "
       << o.learning_rate << "\nseed " << o.seed.value << "\nschedule "
       << static_cast<int>(o.schedule) << "\nwarmup " << o.warmup << "\nweight_decay "
       << o.weight_decay << "\nclip " << o.clip << "\nbeta1 " << o.beta1 << "\nbeta2 " << o.beta2
       << "\nepsilon " << o.epsilon << "\nvalidation " << o.validation << "\nvalidate_every "
       << o.validate_every << "\npatience " << o.patience << "\nfrozen";
  for (const std::string& name : o.frozen) text << " " << name;
  return text.str();
}

// The type of number, the grid and the frozen parameters. Files check the layers themselves.
template <class T>
std::string model_text(const Network<T>& network, const std::vector<bool>& frozen) {
  // Nodes are computed, so their last bits may depend on the build.
  const Grid& nodes = network.grid();
  Fingerprint grid;
  for (int i = 0; i < nodes.size(); ++i) {
    grid.add(static_cast<float>(nodes.weight(i)));
    for (int axis = 0; axis < nodes.dim(); ++axis) {
      grid.add(nodes.low(axis));
      grid.add(std::round(0x1p20 * nodes.fraction(i, axis)));
    }
  }
  Fingerprint parameters;
  for (std::size_t i = 0; i < frozen.size(); ++i) {
    const NamedBlock& block = network.outline().blocks[i];
    if (frozen[i] && block.trainable)
      parameters.add_all(network.stored().subspan(block.offset, block.size()));
  }
  return std::string("numbers ") + (sizeof(T) == sizeof(float) ? "float\n" : "double\n") +
         grid.line("grid") + parameters.line("frozen parameters");
}

template <class T>
std::string rows_text(const Selection<T>& rows, const std::string& which) {
  std::string text;
  for (const Column column : {x_column, y_column, context_column}) {
    const Held<T>& numbers = rows.columns[column];
    Fingerprint print;
    for (const Index row : rows.rows) {
      for (Index i = 0; i < numbers.columns; ++i) print.add(numbers(row, i));
    }
    text += print.line(which + column_names[column]);
  }
  Fingerprint weights;
  for (const Index row : rows.rows) weights.add(static_cast<T>(weight_of(rows.columns, row)));
  text += weights.line(which + column_names[weight_column]);
  if (rows.columns.integers.empty()) return text;
  return text + which + "integer columns " + columns_text(rows.columns.integers) + "\n";
}

// For a stream, this describes its latest batch.
template <class T>
std::string rows_text(const Batches<T>& batches) {
  return rows_text(batches.training(), "") + (batches.validates()
                                                  ? rows_text(batches.validation(), "validation ")
                                                  : "validation none\n");
}

// Equal up to rounding, which differs from one build to another.
template <class T>
bool same_losses(std::span<const double> ours, std::span<const double> theirs) {
  if (ours.size() != theirs.size()) return false;
  double gap = 0;
  double size = 0;
  for (std::size_t i = 0; i < ours.size(); ++i) {
    gap += std::abs(ours[i] - theirs[i]);
    size += std::abs(ours[i]);
  }
  return gap <= std::sqrt(std::numeric_limits<T>::epsilon()) / 4 * size;
}

// Version 1 wrote its options in the global locale, so 1000 and 0.5 may be "1.000" and "0,5".
inline bool is_localised(std::string_view plain, std::string_view found) {
  const auto is_digit = [](char letter) { return letter >= '0' && letter <= '9'; };
  std::size_t i = 0;
  for (const char letter : found) {
    if (i < plain.size() && (letter == plain[i] || (letter == ',' && plain[i] == '.'))) {
      ++i;
      continue;
    }
    const std::size_t digits = std::min(plain.find_first_not_of("0123456789", i), plain.size()) - i;
    if (is_digit(letter) || i == 0 || !is_digit(plain[i - 1]) || digits < 3) return false;
  }
  return i == plain.size();
}

// Throws unless all processes have the same identity, stored numbers and count of steps.
template <class T>
LEFTINV_SETUP void require_one_problem(const Cluster& cluster, const Identity& identity,
                                       std::span<const T> stored, int steps) {
  std::vector<double> own;
  const auto note = [&](const auto& numbers) {
    Fingerprint print;
    print.add_all(numbers);
    own.push_back(static_cast<double>(print.value() >> 12U));  // exact in a double
  };
  constexpr std::array parts{"options and number of rows", "data", "model", "model", "checkpoint"};
  note(identity.options);
  note(identity.rows);
  note(identity.model);
  note(stored);
  own.push_back(steps);
  own.insert(own.end(), identity.losses.begin(), identity.losses.end());

  std::vector<double> all(own.size() * cluster.size());
  std::ranges::copy(own, all.begin() + std::ssize(own) * cluster.rank());
  cluster.sum(std::span(all));
  const auto of = [&](int rank) { return std::span(all).subspan(rank * own.size(), own.size()); };
  for (int rank = 1; rank < cluster.size(); ++rank) {
    const auto refuse = [&](const char* part) {
      fail("fit, process ", rank, ": expected the ", part, " of process 0, found a difference");
    };
    for (std::size_t i = 0; i < parts.size(); ++i) {
      if (of(rank)[i] != of(0)[i]) refuse(parts[i]);
    }
    if (!same_losses<T>(of(0).subspan(parts.size()), of(rank).subspan(parts.size())))
      refuse("loss");
  }
}

}  // namespace leftinv::detail
