// How many inputs should a unit of an expansion layer read? With a budget of synapses, the
// dimension of the activity peaks near the in-degrees of the fly's Kenyon cells (about 7) and of
// the cerebellum's granule cells (4). The fly needs global inhibition for that too.
#include <algorithm>
#include <array>
#include <cstddef>
#include <leftinv/kernels.hpp>
#include <string>
#include <vector>

#include "kernels/trials.hpp"
#include "support/plot.hpp"

using namespace leftinv;

namespace {

void sweep(examples::Example& example, examples::Panel& panel, const std::string& name,
           const ExpansionLayer& layer) {
  const int largest = std::min(200, layer.inputs - 1);
  const int best = best_in_degree(layer, largest);
  const double most = expansion_dimension(layer, best);
  std::vector<int> degrees;
  std::vector<int> near_best;
  std::vector<double> dimensions;
  for (int d = 1; d <= largest; ++d) {
    degrees.push_back(d);
    dimensions.push_back(expansion_dimension(layer, d));
    if (dimensions.back() >= 0.95 * most) near_best.push_back(d);
  }
  example.metric("best_" + name, best);
  example.metric("dimension_" + name, most);
  example.metric("near_best_from_" + name, near_best.front());
  example.metric("near_best_to_" + name, near_best.back());
  const bool budgeted = layer.synapses > 0;
  const examples::Color color =
      examples::colors::series((budgeted ? 2 : 0) + (layer.inhibition ? 1 : 0));
  const std::string label = budgeted ? "fixed synapses" : "fixed units";
  panel.line(
      degrees, dimensions,
      {label + (layer.inhibition ? ", inhibition" : ""), color, layer.inhibition ? 1.5 : 3.5});
  panel.scatter({1.0 * best}, {most}, {.color = color, .size = 4});
}

// With inhibition, a unit that sums d of N inputs receives the variance d - d^2 / N.
constexpr double chance_overlap = 7 * 7 / 50.0;
struct MushroomBody : Chain<GlobalInhibition, RandomLinear<50, 2000, Sparse<7, EqualWeights<>>>,
                            Threshold<0.1, 7 - chance_overlap>> {};

// The exact dimension for this wiring. The correlation of two units depends only on how many inputs
// they share.
double dimension_of_wiring(const Batch<double>& sources) {
  RowMatrix connected = RowMatrix::Zero(sources.rows(), 50);
  for (Eigen::Index i = 0; i < sources.size(); ++i)
    connected(i / 7, static_cast<int>(sources(i))) = 1;
  std::array<double, 8> correlation{};
  for (int shared = 0; shared <= 7; ++shared) {
    correlation[shared] =
        activity_correlation((shared - chance_overlap) / (7 - chance_overlap), 0.1);
  }
  RowMatrix units = gram(LinearKernel{}, connected);
  for (Eigen::Index i = 0; i < units.size(); ++i)
    units(i) = correlation[static_cast<std::size_t>(units(i))];
  return participation_ratio(units);
}

void simulate(examples::Example& example, int draws) {
  std::vector<double> exact;
  std::vector<double> estimated;
  Random random(Seed{1}, 1);
  for (int draw = 0; draw < draws; ++draw) {
    const Model<MushroomBody, double> layer(Seed{draw});
    exact.push_back(dimension_of_wiring(layer.block("1.source")));
    // An estimate from a finite sample of odours is too low.
    RowMatrix activity = layer(examples::normal_matrix(example.quick() ? 300 : 4000, 50, random));
    if (draw == 0) example.metric("coding_level", activity.mean());
    activity.rowwise() -= Eigen::RowVectorXd(activity.colwise().mean());
    estimated.push_back(participation_ratio(gram(LinearKernel{}, activity)));
  }
  report(example, "dimension_of_drawn_wirings", exact);
  report(example, "dimension_estimated_from_activity", estimated);
}

}  // namespace

int main(int argc, char** argv) {
  examples::Example example("in_degree",
                            "The dimension of a sparse expansion against its in-degree.");
  int draws = 5;
  example.option("--draws", draws, "Wirings of the fly's layer to simulate");

  return example.run(argc, argv, [&] {
    draws = draws_for(example, draws);
    examples::Figure figure({.columns = 2, .panel_width = 520});
    const examples::Axis degree{.label = "in-degree", .log = true};
    auto& fly = figure.panel("Fly: 50 inputs, coding level 0.1", degree,
                             {"dimension", false, examples::Range{0, 480}});
    sweep(example, fly, "fly_fixed_units_no_inhibition", {50, 2000, 0, 0.1, false});
    sweep(example, fly, "fly_fixed_units", {50, 2000, 0, 0.1, true});
    sweep(example, fly, "fly_no_inhibition", {50, 0, 14000, 0.1, false});
    sweep(example, fly, "fly", {50, 0, 14000, 0.1, true});
    auto& cerebellum = figure.panel("Cerebellum: 7000 inputs, coding level 0.01", degree,
                                    {"dimension", false, examples::Range{0, 250000}});
    sweep(example, cerebellum, "cerebellum_fixed_units", {7000, 209000, 0, 0.01, false});
    sweep(example, cerebellum, "cerebellum", {7000, 0, 840000, 0.01, false});
    sweep(example, cerebellum, "cerebellum_inhibition", {7000, 0, 840000, 0.01, true});
    example.metric("best_cerebellum_denser_code", best_in_degree({7000, 0, 840000, 0.1, false}));
    example.metric("dimension_fly_d7", expansion_dimension({50, 0, 14000, 0.1, true}, 7));
    simulate(example, draws);
    example.expect("best_fly", {8, 8});
    example.expect("best_cerebellum", {4, 4});
    example.expect("coding_level", {0.09, 0.11});
    example.expect("dimension_of_drawn_wirings", {285, 305});  // 295 in theory
    figure.save(example.output("in_degree.png"));
  });
}
