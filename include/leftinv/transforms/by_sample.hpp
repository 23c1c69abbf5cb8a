// Rewrites some products from lanes, where a vector holds one feature of many samples, to "by
// sample", where it holds many features of one sample. That is done for a single sample; in a tile,
// where each sample can then skip the zeros of a rectifier; and in a tile of one vector, whose
// lanes may be partly empty. Scalar maps between such products are rewritten too.
#pragma once

#include <algorithm>
#include <cstddef>
#include <span>
#include <string_view>
#include <utility>
#include <vector>

#include "leftinv/graph/builder.hpp"
#include "leftinv/graph/panel_layout.hpp"
#include "leftinv/transforms/readers.hpp"

namespace leftinv::detail {

class BySample {
 public:
  // Replaces `outputs`, whose samples have that many lanes, by the same numbers in their new form.
  LEFTINV_SETUP static void rewrite(Builder& op, std::span<View* const> outputs, int lanes,
                                    int vector_size) {
    BySample pass(op, outputs, lanes, vector_size);
    for (auto index = pass.readers_.needed().rbegin(); index != pass.readers_.needed().rend();
         ++index)
      pass.note_wishes(pass.readers_.instruction(*index));
    // Unchanged instructions are recorded again too, so that they keep their order among the new
    // ones. Otherwise they would all run first, and all their results would be alive at once.
    op.graph().forget_sample_work();
    for (const int index : pass.readers_.needed()) pass.record(pass.readers_.instruction(index));
    for (View* output : outputs) *output = pass.in_lanes(*output);
  }

 private:
  // The new values that stand for an old one, in each layout.
  struct Form {
    int in_lanes = nothing;
    int by_sample = nothing;
    bool is_made_by_sample = false;
    bool is_wished_by_sample = false;  // some reader would gain from that layout
    int packed = nothing;              // the matrix of a product that skips its zeros
  };

  // Below these sizes, finding the zeros or leaving the lanes costs more than it saves.
  static constexpr int least_features = 24;
  static constexpr int least_vectors = 4;

  BySample(Builder& op, std::span<View* const> outputs, int lanes, int vector_size)
      : op_(op),
        readers_(op.graph(), outputs),
        lanes_(lanes),
        vector_size_(vector_size),
        forms_(op.graph().value_count()) {}

  [[nodiscard]] Shape shape(int value) const { return op_.graph().value(value).shape; }
  [[nodiscard]] PanelLayout layout(int features) const {
    return PanelLayout::of(features, vector_size_);
  }

  // Whether the view is the whole of a per-sample value that has one site.
  [[nodiscard]] bool is_whole(const View& view) const {
    return readers_.is_whole(view) && op_.graph().value(view.value).phase == Phase::sample &&
           shape(view.value) == Shape{view.rows, 1, lanes_};
  }
  [[nodiscard]] bool lies_by_sample(const View& view) const {
    return is_whole(view) && forms_[view.value].is_made_by_sample;
  }

  [[nodiscard]] bool is_product(const Instruction& old) const {
    const Value& y = op_.graph().value(old.first_output);
    return old.primitive->name == "affine" && y.phase == Phase::sample && y.shape.sites == 1 &&
           y.shape.lanes == lanes_ && op_.graph().value(old.inputs[0].value).phase != Phase::sample;
  }

  // Whether it is a map whose inputs are whole values, or single numbers that all samples share.
  [[nodiscard]] bool is_whole_map(const Instruction& old) const {
    return old.primitive->name == "map" && std::ranges::all_of(old.inputs, [&](const View& view) {
             return view.value == nothing || is_whole(view) ||
                    (view.step == 0 && shape(view.value).width() == 1);
           });
  }

  [[nodiscard]] bool skips_zeros(const View& x) const {
    return x.rows >= least_features && x.step == 1 && readers_.has_zeros(x.value);
  }

  [[nodiscard]] bool gains_by_sample(const Instruction& product) const {
    const View& x = product.inputs[1];
    return is_whole(x) && shape(product.first_output).rows > (least_vectors - 1) * vector_size_ &&
           (skips_zeros(x) || (lanes_ == vector_size_ && x.rows >= least_features));
  }

  // Called from the last instruction to the first, so that a product's wish passes back through
  // maps.
  void note_wishes(const Instruction& old) {
    if (lanes_ == 1) return;
    if (is_product(old) && gains_by_sample(old))
      forms_[old.inputs[1].value].is_wished_by_sample = true;
    if (!is_whole_map(old) || !is_wished(old)) return;
    for (const View& input : old.inputs) {
      if (is_whole(input)) forms_[input.value].is_wished_by_sample = true;
    }
  }

  [[nodiscard]] bool is_wished(const Instruction& old) const {
    return std::ranges::any_of(std::span(forms_).subspan(old.first_output, old.outputs),
                               &Form::is_wished_by_sample);
  }

  void record(const Instruction& old) {
    const Form& form = forms_[old.first_output];
    if (form.in_lanes != nothing || form.by_sample != nothing) return;  // merged into a product
    const int outer_layer = op_.enter(old.layer);
    if (!record_product(old) && !record_gate(old) && !record_map(old) && !record_total(old)) {
      std::vector<View> inputs = old.inputs;
      for (View& input : inputs) input = in_lanes(input);
      const Value y = op_.graph().value(old.first_output);
      const int first = op_.record(old.primitive->name, std::move(inputs), {y.shape, old.phase},
                                   old.attributes, old.outputs, y.arena == Arena::totals);
      for (int i = 0; i < old.outputs; ++i) forms_[old.first_output + i].in_lanes = first + i;
    }
    op_.enter(outer_layer);
  }

  bool record_product(const Instruction& old) {
    if (!is_product(old)) return false;
    const View& x = old.inputs[1];
    const bool reads_samples = lanes_ > 1 && (lies_by_sample(x) || gains_by_sample(old));
    if (lanes_ > 1 && !reads_samples && !is_wished(old)) return false;
    const int outputs = shape(old.first_output).rows;
    const View features = reads_samples ? by_sample(x) : in_lanes(x);
    const bool is_contiguous = lanes_ == 1 ? x.step == 1 : reads_samples;
    const auto [result, rectifier] = readers_.with_rectifier(old.first_output);
    const auto [w, is_transposed] = readers_.matrix_of(old);
    std::vector<View> bias(old.inputs.begin() + 2, old.inputs.end());
    Form& form = forms_[result];

    if (is_contiguous && outputs <= vector_size_ && x.rows >= 2 * vector_size_) {
      const Rows rows = is_transposed ? op_.transpose(op_.rows_of(w)) : op_.rows_of(w);
      if (rectifier == nullptr && !bias.empty() && may_end_in_dots(x, outputs)) {
        form.in_lanes = record_with_dots(features.value, rows, bias[0]);
        return true;
      }
      bias.insert(bias.begin(), {op_.view(rows), features});
      form.in_lanes = op_.record("dots", std::move(bias), {{outputs, 1, lanes_}, Phase::sample},
                                 {.function = rectifier});
      return true;
    }
    const PanelLayout panels = layout(outputs);
    PanelOptions options{x.rows, panels.panels, panels.vectors,
                         is_transposed ? PanelOptions::is_transposed : 0};
    bias.insert(bias.begin(), w);
    const int room = size_from(packed_header + size_from(x.rows + 1, panels.columns()));
    const int packed = op_.record("pack", std::move(bias), {{1, room}}, {options.all()});
    options.flags = (is_contiguous && skips_zeros(x) ? PanelOptions::is_sparse : 0) |
                    (reads_samples ? PanelOptions::x_by_sample : 0);
    const int y =
        op_.record("panel_product", {{packed, 0, 1, 1}, features},
                   lanes_ == 1 ? Rows{{panels.columns()}, Phase::sample} : tile_of(outputs),
                   {options.all(), rectifier});
    if (options.has(PanelOptions::is_sparse) && is_whole(x)) forms_[x.value].packed = packed;
    form.is_made_by_sample = lanes_ > 1;
    (lanes_ == 1 ? form.in_lanes : form.by_sample) = y;
    return true;
  }

  // Whether x is one sample's sums for one panel, which only a few dot products read.
  [[nodiscard]] bool may_end_in_dots(const View& x, int outputs) const {
    if (lanes_ > 1 || outputs > most_ending_dots || !is_whole(x) || readers_.count(x.value) > 1 ||
        in_panels(x) == nothing)
      return false;
    const auto options = PanelOptions::from(readers_.producer(in_panels(x)).attributes.options);
    return options.has(PanelOptions::is_sparse) && options.panels == 1 &&
           options.vectors <= most_ending_vectors;
  }

  // Records the product again, so that it ends in the dot products with w while its sums are in
  // registers.
  int record_with_dots(int product, const Rows& w, const View& bias) {
    Instruction joined = readers_.producer(product);
    const Rows wide =
        op_.transpose(op_.stride(op_.transpose(w), 0, 1, w.sites, shape(product).rows));
    joined.inputs.push_back(
        op_.dense_view(op_.stride(wide, 0, 1, w.rows, ending_dots_for(w.rows, vector_size_))));
    joined.inputs.push_back(bias);
    return op_.record("panel_product", std::move(joined.inputs), {{w.rows}, Phase::sample},
                      std::move(joined.attributes));
  }

  // Merges the adjoint of a product with that of the ReLU before it. h is the ReLU's output, and
  // `pulled` is the cotangent that the product gives h.
  bool record_gate(const Instruction& old) {
    if (old.primitive->name != "map" || !Readers::is_gate(*old.attributes.function)) return false;
    const View& h = old.inputs[0];
    const View& pulled = old.inputs[1];
    if (!is_whole(h) || !is_whole(pulled) || readers_.count(pulled.value) > 1 ||
        !readers_.is_made_by(pulled.value, "affine"))
      return false;
    Form& form = forms_[old.first_output];
    return (lanes_ == 1 && record_gated_dots(h, pulled, form)) || record_gated(h, pulled, form);
  }

  // The new value of x if it is the plain output of a panel product, and otherwise `nothing`.
  [[nodiscard]] int in_panels(const View& x) const {
    if (lanes_ > 1) return lies_by_sample(x) ? forms_[x.value].by_sample : nothing;
    const int value = forms_[x.value].in_lanes;
    return readers_.is_made_by(value, "panel_product") &&
                   readers_.producer(value).inputs.size() == 2
               ? value
               : nothing;
  }

  bool record_gated(const View& h, const View& pulled, Form& form) {
    if (in_panels(h) == nothing || in_panels(pulled) == nothing) return false;
    Instruction joined = readers_.producer(in_panels(pulled));
    joined.inputs.push_back(op_.view(op_.whole(in_panels(h))));
    form.is_made_by_sample = lanes_ > 1;
    (lanes_ == 1 ? form.in_lanes : form.by_sample) =
        op_.record("panel_product", std::move(joined.inputs), op_.whole(in_panels(pulled)),
                   std::move(joined.attributes));
    return true;
  }

  // If the cotangent g has no zeros to skip, one sample can still skip the inactive units.
  bool record_gated_dots(const View& h, const View& pulled, Form& form) {
    const int packed = forms_[h.value].packed;
    if (packed == nothing) return false;
    const Instruction back = readers_.producer(pulled.value);
    const Instruction pack = readers_.producer(packed);
    const View& g = back.inputs[1];
    const bool is_transposed =
        PanelOptions::from(pack.attributes.options).has(PanelOptions::is_transposed);
    if (!is_product(back) || back.inputs.size() > 2 || g.step != 1 || skips_zeros(g) ||
        g.rows < least_vectors * vector_size_ ||
        readers_.matrix_of(back) != std::pair(pack.inputs[0], !is_transposed))
      return false;
    form.in_lanes = op_.record("gated_dots", {{packed, 0, 1, 1}, in_lanes(g), in_lanes(h)},
                               {{h.rows}, Phase::sample}, pack.attributes);
    return true;
  }

  bool record_map(const Instruction& old) {
    if (!is_whole_map(old)) return false;
    const auto whole =
        std::ranges::count_if(old.inputs, [&](const View& x) { return is_whole(x); });
    const auto ready =
        std::ranges::count_if(old.inputs, [&](const View& x) { return lies_by_sample(x); });
    if (ready == 0 || (2 * ready <= whole && !is_wished(old))) return false;
    std::vector<View> inputs = old.inputs;
    for (View& input : inputs) {
      if (is_whole(input)) input = by_sample(input);
    }
    const int features = shape(old.first_output).rows;
    const int first =
        op_.record("map_by_sample", std::move(inputs), tile_of(features),
                   {{layout(features).columns()}, old.attributes.function}, old.outputs);
    for (int i = 0; i < old.outputs; ++i) {
      forms_[old.first_output + i].by_sample = first + i;
      forms_[old.first_output + i].is_made_by_sample = true;
    }
    return true;
  }

  // The gradient g x' of a matrix, or the sum of g for a bias.
  bool record_total(const Instruction& old) {
    if (op_.graph().value(old.first_output).arena != Arena::totals) return false;
    const View& g = old.inputs[0];
    if (!is_whole(g)) return false;
    View x;
    if (old.primitive->name == "sum") {
      if (old.inputs.size() > 1 || !lies_by_sample(g) || shape(old.first_output).rows != g.rows)
        return false;
      x = op_.view(op_.scalar(1));
    } else if (old.primitive->name == "affine") {
      x = readers_.producer(old.inputs[1].value).inputs[0];
      const bool gains = lies_by_sample(x) && skips_zeros(x) && g.rows > vector_size_;
      if (!lies_by_sample(g) && !gains) return false;
    } else {
      return false;
    }
    const PanelLayout panels = layout(g.rows);
    const PanelOptions options{0, panels.panels, panels.vectors,
                               skips_zeros(x) ? PanelOptions::is_sparse : 0};
    const int total = op_.record("panel_outer", {by_sample(g), in_lanes(x)},
                                 {{x.rows, panels.columns()}, Phase::sample}, {options.all()}, 1,
                                 /*is_total=*/true);
    forms_[old.first_output].in_lanes = op_.view(op_.transpose(op_.whole(total))).value;
    return true;
  }

  [[nodiscard]] Rows tile_of(int features) const {
    return {{lanes_, layout(features).pitch()}, Phase::sample};
  }

  // The view in lanes, after a conversion if need be. The new value may have more rows than the old
  // one.
  View in_lanes(View view) {
    if (view.value == nothing || view.value >= std::ssize(forms_)) return view;
    Form& form = forms_[view.value];
    if (form.in_lanes == nothing && form.is_made_by_sample) {
      const int rows = (shape(view.value).rows + vector_size_ - 1) / vector_size_ * vector_size_;
      form.in_lanes = op_.record("to_lanes", {{form.by_sample, 0, 1, lanes_}},
                                 {{rows, 1, lanes_}, Phase::sample});
    }
    if (form.in_lanes != nothing) view.value = form.in_lanes;
    return view;
  }

  View by_sample(const View& whole) {
    Form& form = forms_[whole.value];
    if (form.by_sample == nothing) {
      const PanelLayout panels = layout(whole.rows);
      form.by_sample =
          op_.record("to_samples", {in_lanes(whole)}, tile_of(whole.rows),
                     {PanelOptions{whole.rows, panels.panels, panels.vectors, 0}.all()});
    }
    return {form.by_sample, 0, 1, lanes_};
  }

  Builder& op_;
  Readers readers_;
  int lanes_;
  int vector_size_;
  std::vector<Form> forms_;
};

}  // namespace leftinv::detail
