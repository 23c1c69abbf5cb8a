// Moves a state_dict's numbers into the blocks of a type, checking that the two are the same flow.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <numeric>
#include <string>
#include <utility>
#include <vector>

#include "leftinv/language/outline.hpp"
#include "leftinv/pytorch/reflections.hpp"
#include "leftinv/pytorch/slots.hpp"
#include "leftinv/pytorch/structure.hpp"
#include "leftinv/runtime/unit_blocks.hpp"

namespace leftinv {

// FrEIA's global_affine_type.
enum class FreiaScale : std::uint8_t { softplus, sigmoid, exp };

struct PytorchOptions {
  std::string prefix = {};  // of the flow's tensors, if it was saved inside a larger module
  FreiaScale freia_scale = FreiaScale::softplus;
};

namespace detail::pytorch {

inline std::string listed(const std::vector<int>& numbers) {
  std::string text;
  for (const int number : numbers) text += (text.empty() ? "" : ", ") + std::to_string(number);
  return text;
}

// 0, 1, ... in rising order of rank.
inline std::vector<int> by_rank(const std::vector<int>& ranks) {
  std::vector<int> order(ranks.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order, {}, [&](int i) { return std::pair(ranks[i], i); });
  return order;
}

inline double freia_scale(double raw, FreiaScale type) {
  if (type == FreiaScale::exp) return std::exp(raw);
  if (type == FreiaScale::sigmoid) return 10 / (1 + std::exp(2 - raw));
  return raw > 40 ? 0.1 * raw : 0.2 * std::log1p(std::exp(raw / 2));  // PyTorch's threshold
}

class Transfer {
 public:
  Transfer(StateDict& file, const Outline& outline, std::vector<Slot> slots, FreiaScale scale)
      : file_(file),
        outline_(outline),
        slots_(std::move(slots)),
        scale_(scale),
        flow_(structure_of(file)),
        same_(by_rank(std::vector<int>(outline.input.channels))),
        holds_(same_),
        stored_(outline.numbers) {}

  // The model's parameters and buffers.
  std::vector<double> run() {
    auto piece = flow_.pieces.begin();
    for (turn_ = 0; turn_ < slots_.size(); ++turn_) {
      if (slot().part == Part::declaration && keeps_pytorch_units()) continue;
      if (slot().part == Part::declaration && blocks().empty()) continue;
      if (slot().part == Part::permutation && flow_.library < Library::freia) {
        rearrange(piece == flow_.pieces.end() ? nullptr : &*piece);
      } else if (piece == flow_.pieces.end()) {
        fail(file_.place(), ": expected tensors for ", described(), ", found no further block");
      } else {
        take(*piece++);
      }
    }
    if (piece != flow_.pieces.end()) {
      file_.refuse(piece->key, "expected no further block, as the type has ended, found this one");
    }
    if (holds_ != same_) {
      fail(file_.place(), ": expected the type to end in a Permute<> that puts the features back ",
           "in order, found none");
    }
    return std::move(stored_);
  }

 private:
  [[nodiscard]] const Slot& slot() const { return slots_[turn_]; }
  [[nodiscard]] const LayerOutline& layer() const { return outline_.layers[outline_.top[turn_]]; }
  [[nodiscard]] std::string described() const {
    return "layer " + layer().path + " (" + layer().name + ")";
  }
  [[nodiscard]] int channels() const { return static_cast<int>(holds_.size()); }

  // Those of the layer and of its conditioner that hold any numbers.
  [[nodiscard]] std::vector<const NamedBlock*> blocks() const {
    std::vector<const NamedBlock*> found;
    for (const NamedBlock& block : outline_.blocks) {
      if (block.size() > 0 && block.name.starts_with(layer().path + ".")) found.push_back(&block);
    }
    return found;
  }
  double* block(const char* name) {
    const auto found =
        std::ranges::find(outline_.blocks, layer().path + "." + name, &NamedBlock::name);
    return stored_.data() + found->offset;
  }

  // A Context without an embedding passes its numbers on as they are, now and after any fit.
  bool keeps_pytorch_units() {
    if (!is_context(layer()) || layer().parameter_count > 0 || blocks().size() != 3) return false;
    const UnitBlocks<double> units = unit_blocks(outline_, layer(), stored_.data());
    std::ranges::fill(units.spread, 1);
    std::ranges::fill(units.ready, 1);
    return !units.ready.empty();
  }

  void take(const Piece& piece) {
    const bool rotates = slot().part == Part::rotation && piece.part == Part::permutation &&
                         file_.tensor(piece.key).shape.size() == 2;
    if (slot().part != piece.part && !rotates) {
      constexpr Table<const char*, 5> needs{"a Coupling", "an Autoregressive", "an ActNorm",
                                            "a Permute<>", "an Orthogonal"};
      file_.refuse(piece.key, "expected the tensors of ", described(), ", found those of ",
                   needs[static_cast<int>(piece.part) - static_cast<int>(Part::coupling)],
                   piece.dense.empty() ? "" : " with an Mlp or a ResNet",
                   ". A type lists PyTorch's blocks from the last to the first");
    }
    if (!piece.dense.empty()) return take_conditioner(piece);
    if (piece.part == Part::scaling) return take_scaling(piece);
    const int n = channels();
    file_.values(piece.key, std::vector<int>(file_.tensor(piece.key).shape.size(), n));
    if (slot().part == Part::rotation) return take_rotation(piece);
    std::fill_n(block("order"), n, -1);
    for (int i = 0; i < n; ++i) block("order")[piece.ranks[i]] = i;
    if (std::count(block("order"), block("order") + n, -1) > 0) {
      file_.refuse(piece.key, "expected a permutation, found ", listed(piece.ranks));
    }
  }

  // zuko and nflows never permute. A Permute<> in the type brings the file's features to where the
  // next layer's split or ranks expect them, or else back in order.
  void rearrange(const Piece* next) {
    std::vector<int> wanted = same_;
    if (next != nullptr && turn_ + 1 < slots_.size() && next->ranks.size() == holds_.size() &&
        slots_[turn_ + 1].ranks.size() == holds_.size()) {
      const std::vector<int> ours = by_rank(slots_[turn_ + 1].ranks);
      const std::vector<int> theirs = by_rank(next->ranks);
      for (int i = 0; i < channels(); ++i) wanted[ours[i]] = theirs[i];
    }
    const std::vector<int> position = by_rank(holds_);
    for (int i = 0; i < channels(); ++i) block("order")[i] = position[wanted[i]];
    holds_ = wanted;
  }

  void take_scaling(const Piece& piece) {
    const bool is_base = flow_.library == Library::zuko;
    const std::vector<int> shape = is_base ? std::vector{channels()} : std::vector{1, channels()};
    const std::vector<double> raw = file_.values(piece.key, shape);
    const std::vector<double> shift = file_.values(piece.second_key, shape);
    for (int i = 0; i < channels(); ++i) {
      const int k = holds_[i];
      const double spread = is_base ? raw[k] : 1 / freia_scale(raw[k], scale_);
      if (!is_finite(spread) || spread <= 0) {
        file_.refuse(piece.key, "expected numbers that give positive scales, found ", raw[k]);
      }
      block("spread")[i] = spread;
      block("centre")[i] = is_base ? shift[k] : -shift[k] * spread;
    }
    *block("ready") = 1;
  }

  void take_rotation(const Piece& piece) {
    const int n = channels();
    const std::vector<double> w = file_.values(piece.key, {n, n});
    std::vector<double> transposed(w.size());
    for (std::size_t i = 0; i < w.size(); ++i) transposed[i] = w[i % n * n + i / n];
    const double distance =
        split_into_reflections(transposed, n, block("reflectors"), block("positive"));
    const bool is_short = file_.tensor(piece.key).dtype.ends_with("16");
    if (distance > (is_short ? 2e-2 : 1e-5)) {
      file_.refuse(piece.key, "expected an orthogonal matrix, found one that is off by ", distance);
    }
  }

  void check_conditioner(const Piece& piece) {
    const Library law = slot().library;
    if (law != flow_.library &&
        (law != Library::freia_divided || flow_.library != Library::freia)) {
      constexpr Table<const char*, 4> laws{"ZukoAffine or ZukoSpline",
                                           "NflowsAffine or NflowsAdditive", "FreiaAffine",
                                           "FreiaDividedAffine"};
      fail(file_.place(), ": expected ", laws[static_cast<int>(flow_.library) - 1], " for ",
           name_of(flow_.library), ", found ", described());
    }
    const bool residual = flow_.library == Library::nflows;
    if (slot().residual != residual || slot().hidden.size() + 1 != piece.dense.size()) {
      file_.refuse(piece.dense.front() + "weight", "expected the conditioner of ", described(),
                   ", found ", residual ? "a ResNet" : "an Mlp", " with the hidden widths (",
                   listed({piece.widths.begin() + 1, piece.widths.end() - 1}), ")");
    }
    if (flow_.features != channels()) {
      if (flow_.library == Library::zuko) file_.values(piece.key, {channels()});
      file_.refuse(piece.key, "expected ", channels(), " features, found ", flow_.features);
    }
    for (int i = 0; i < channels(); ++i) {
      if (slot().ranks[i] == piece.ranks[holds_[i]]) continue;
      const bool splits = piece.part == Part::coupling;
      std::vector<int> found;
      for (const int k : holds_) found.push_back(splits ? 1 - piece.ranks[k] : piece.ranks[k]);
      file_.refuse(piece.key, "expected the ", splits ? "split" : "order", " of ", described(),
                   ", found ", splits ? "Mask<" : "Ranks<", listed(found), ">");
    }
  }

  // For each of the layer's channels of this rank, its place among the file's features of that
  // rank.
  [[nodiscard]] std::vector<int> places(const Piece& piece, int rank) const {
    if (piece.part == Part::autoregressive) return holds_;
    std::vector<int> found;
    for (const int k : holds_) {
      const auto before = std::count(piece.ranks.begin(), piece.ranks.begin() + k, rank);
      if (piece.ranks[k] == rank) found.push_back(static_cast<int>(before));
    }
    return found;
  }

  // zuko groups its outputs by feature, and the others by role, as our laws do.
  [[nodiscard]] std::vector<int> output_rows(const Piece& piece, int count) const {
    const int numbers = count / piece.changed();
    std::vector<int> rows;
    for (int role = 0; role < numbers; ++role) {
      for (const int k : places(piece, 1)) {
        rows.push_back(flow_.library == Library::zuko ? k * numbers + role
                                                      : role * piece.changed() + k);
      }
    }
    return rows;
  }

  void take_conditioner(const Piece& piece) {
    check_conditioner(piece);
    const std::vector<const NamedBlock*> own = blocks();
    const int numbers = own.back()->rows / piece.changed();
    const Degrees degrees(slot().ranks, 1, layer().context, slot().hidden, numbers);
    for (std::size_t k = 0; k < piece.dense.size(); ++k) {
      const NamedBlock& weight = *own[2 * k];
      const bool blind = k == 0 && piece.context() == 0 && flow_.context == layer().context;
      std::vector<int> columns = by_rank(std::vector<int>(blind ? piece.read() : weight.columns));
      if (k == 0) std::ranges::copy(places(piece, 0), columns.begin());
      const std::vector<int> rows = k + 1 == piece.dense.size()
                                        ? output_rows(piece, weight.rows)
                                        : by_rank(std::vector<int>(weight.rows));
      take_dense(piece.dense[k], rows, columns, weight, *own[2 * k + 1],
                 piece.part == Part::autoregressive ? &degrees : nullptr, static_cast<int>(k));
    }
  }

  // Our entry (i, j) is the file's (rows[i], columns[j]), or zero where the file masks it.
  void take_dense(const std::string& name, const std::vector<int>& rows,
                  const std::vector<int>& columns, const NamedBlock& weight, const NamedBlock& bias,
                  const Degrees* degrees, int map) {
    const std::vector shape{weight.rows, static_cast<int>(columns.size())};
    const std::vector<double> w = file_.values(name + "weight", shape);
    const std::vector<double> b = file_.values(name + "bias", {weight.rows});
    const std::vector<double> mask =
        degrees == nullptr ? std::vector<double>(w.size(), 1) : file_.values(name + "mask", shape);
    for (int i = 0; i < shape[0]; ++i) {
      stored_[bias.offset + i] = b[rows[i]];
      for (int j = 0; j < shape[1]; ++j) {
        const std::size_t from = rows[i] * columns.size() + columns[j];
        if (degrees != nullptr && mask[from] != 0 && !degrees->reads(map, i, j)) {
          file_.refuse(name + "mask", "expected the mask that zuko derives from the order, found ",
                       "that unit ", rows[i], " reads input ", columns[j]);
        }
        stored_[weight.offset + static_cast<std::size_t>(i) * weight.columns + j] =
            w[from] * mask[from];
      }
    }
  }

  StateDict& file_;
  const Outline& outline_;
  std::vector<Slot> slots_;
  FreiaScale scale_;
  Structure flow_;
  std::vector<int> same_;   // 0, 1, ...
  std::vector<int> holds_;  // the file's feature that each channel holds at present
  std::vector<double> stored_;
  std::size_t turn_ = 0;
};

}  // namespace detail::pytorch
}  // namespace leftinv
