// Draws parameters given observed data, by Hamiltonian Monte Carlo on a likelihood that the density
// example has learnt: the density of simulated data, with the parameters as its context.
#include <algorithm>
#include <cmath>
#include <filesystem>
#include <iostream>
#include <leftinv/inference.hpp>
#include <leftinv/io/table.hpp>
#include <leftinv/leftinv.hpp>
#include <limits>
#include <string>
#include <vector>

#include "flows/density/bounds.hpp"
#include "flows/density/observations.hpp"
#include "flows/density/rows.hpp"
#include "support/example.hpp"

using namespace leftinv;
using detail::fail;
using Eigen::Index;
using examples::Rows;
using Names = std::vector<std::string>;

namespace {

// For a run without arguments: x is normal around theta, so its posterior is normal around x.
void write_made_up(const std::filesystem::path& folder, const std::filesystem::path& observed) {
  struct Shifted : Bijective<Context<1>, Autoregressive<1, Additive, Mlp<>>> {};
  Model<Shifted, double> likelihood;
  likelihood.set_block("1.0.weight", Rows{{0, 1}});
  std::filesystem::create_directories(folder);
  save(likelihood, folder / "model.safetensors");
  write_table(folder / "chosen-columns.csv", {{"theta", "x"}, Rows{{-9, -9}, {9, 9}}});
  write_table(observed, {{"x"}, Rows{{2}}});
}

// The prior must stay near the simulated parameters. Beyond them the learned likelihood is a guess,
// and chains would be drawn to wherever that guess is too high.
LogDensity uniform_prior(const Table& simulated, Index parameters,
                         const std::vector<Interval>& bounds) {
  std::vector<double> low;
  std::vector<double> high;
  for (Index j = 0; j < parameters; ++j) {
    const double least = simulated.values.col(j).minCoeff();
    const double most = simulated.values.col(j).maxCoeff();
    const double room = (most - least) / 4;
    if (bounds[j].low < least - room || bounds[j].high > most + room) {
      fail("--bounds: expected the ends of the uniform prior of \"", simulated.names[j],
           "\", which was simulated from ", least, " to ", most, ", found ", bounds[j].low, ":",
           bounds[j].high);
    }
    low.push_back(bounds[j].low);
    high.push_back(bounds[j].high);
  }
  return LogDensity::uniform(low, high);
}

}  // namespace

int main(int argc, char** argv) {
  examples::Example example("posterior",
                            "Draws parameters from a learned likelihood and a uniform prior.");
  std::filesystem::path folder;
  std::filesystem::path given_file;
  Names bounds_texts;
  int samples = 1000;
  bool together = false;
  example.option("folder", folder, "The output of density, with the parameters as --context");
  example.option("--given", given_file, "A table of observed data");
  example.option("--bounds", bounds_texts, "The prior of each parameter, as in t0=-1:1,t1=0:5");
  example.option("--samples", samples, "Rows to draw for each row of --given");
  example.option("--together", together,
                 "One posterior for all rows, which share their parameters");

  return example.run(argc, argv, [&] {
    if (samples < 1) fail("--samples: expected a number from 1, found ", samples);
    if (folder.empty() && given_file.empty()) {
      write_made_up(folder = example.output("made-up"),
                    given_file = example.output("observed.csv"));
      if (bounds_texts.empty()) bounds_texts = {"theta=-9:9"};
    }
    if (folder.empty() || given_file.empty())
      fail("expected a folder and --given, found one of them");
    const AnyModel<double> likelihood = load_any<double>(folder / "model.safetensors");
    const Table simulated =
        read_table(folder / "chosen-columns.csv",
                   {.header = true, .delimiter = ',', .decimal_mark = '.', .title_lines = 0});
    const Index parameters = likelihood.context_size();
    if (parameters == 0 || simulated.values.cols() != parameters + likelihood.outputs()) {
      fail(folder.string(), ": expected a run of density with the parameters as --context, found ",
           simulated.values.cols(), " columns and a model with a context of ", parameters);
    }
    const Names& names = simulated.names;
    const LogDensity prior =
        uniform_prior(simulated, parameters, examples::bounds_of(names, bounds_texts));
    const Table observed =
        examples::read_observations(given_file, {names.begin() + parameters, names.end()});
    examples::note_novelties(observed, simulated.values.rightCols(likelihood.outputs()));

    const Index rows = together ? observed.values.rows() : 1;
    const Index posteriors = observed.values.rows() / rows;
    examples::require_room(posteriors, samples, parameters);
    Table drawn{{names.begin(), names.begin() + parameters},
                Rows(posteriors * samples, parameters)};
    double r_hat = 0;
    double effective_size = std::numeric_limits<double>::infinity();
    int doubtful = 0;
    for (Index i = 0; i < posteriors; ++i) {
      ChainOptions options{.seed = Seed{i}};
      options.draws = std::max(options.draws, (samples + options.chains - 1) / options.chains);
      const Chains chains = sample_parameters(
          likelihood, Rows(observed.values.middleRows(i * rows, rows)), prior, options);
      // Draws that are far apart depend least on each other.
      examples::Indices spread(samples);
      const Index rounds = (samples + options.chains - 1) / options.chains;
      for (Index k = 0; k < samples; ++k)
        spread[k] =
            k / options.chains * options.draws / rounds * options.chains + k % options.chains;
      drawn.values.middleRows(i * samples, samples) = examples::rows_at(chains.draws, spread);

      const double worst = *std::ranges::max_element(chains.r_hat);
      const double fewest = *std::ranges::min_element(chains.effective_size);
      std::cout << "Posterior " << i + 1 << ": R-hat " << worst << ", effective size "
                << std::lround(fewest) << ", " << chains.divergences << " divergences"
                << (chains.ok() ? "\n" : ". Warning: the chains have not converged.\n")
                << std::flush;
      r_hat = std::max(r_hat, worst);
      effective_size = std::min(effective_size, fewest);
      doubtful += chains.ok() ? 0 : 1;
    }
    write_table(example.output("samples.csv"), drawn);
    example.metric("r_hat", r_hat);
    example.metric("effective_size", effective_size);
    example.metric("not_converged", doubtful);
    example.metric("first_mean", drawn.values.col(0).head(samples).mean());
    example.expect("not_converged", {0, 0});
    example.expect("first_mean", {1.85, 2.15});  // 2, and 0 under the prior
  });
}
