#include "support/example.hpp"

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>
#include <algorithm>
#include <cmath>
#include <exception>
#include <fstream>
#include <iostream>
#include <nlohmann/json.hpp>

#include "leftinv/base/error.hpp"

namespace examples {
namespace {

template <class Value>
void declare(CLI::App& app, const std::string& name, Value& variable, const std::string& help) {
  app.add_option(name, variable, help)->capture_default_str();
}

void declare(CLI::App& app, const std::string& name, bool& variable, const std::string& help) {
  app.add_flag(name, variable, help);
}

void declare(CLI::App& app, const std::string& name, std::vector<std::string>& variable,
             const std::string& help) {
  app.add_option(name, variable, help)->delimiter(',')->allow_extra_args(false)->take_all();
}

// CLI11 would read a path through operator>>, which stops at a space.
void declare(CLI::App& app, const std::string& name, std::filesystem::path& variable,
             const std::string& help) {
  const auto assign = [&variable](const std::string& text) { variable = text; };
  app.add_option_function<std::string>(name, assign, help)
      ->type_name("PATH")
      ->default_str(variable.string());
}

}  // namespace

Example::Example(std::string name, std::string description)
    : name_(std::move(name)),
      description_(std::move(description)),
      directory_("build/out/" + name_) {}

int Example::run(int argc, const char* const* argv, const std::function<void()>& body) {
  CLI::App app(description_, "examples/run " + name_);
  app.option_defaults()->take_last();
  declare(app, "--quick", quick_, "A short run that checks that everything works");
  declare(app, "--out", directory_, "Directory for the pictures and metrics.json");
  for (const Option& option : options_) {
    std::visit([&](auto* variable) { declare(app, option.name, *variable, option.help); },
               option.variable);
  }
  try {
    app.parse(argc, argv);
    const auto is_given = [&](const Option& option) { return app.count(option.name) > 0; };
    is_checked_ = quick_ && std::ranges::none_of(options_, is_given);
    std::filesystem::create_directories(directory_);
    // A run that fails must not leave the figures of an earlier one.
    std::filesystem::remove(output("metrics.json"));
    body();
    if (is_checked_ && !has_bounds_)
      leftinv::detail::fail("expected a quick run to hold a metric to bounds, found none");
    write_metrics();
    std::cout << "The results are in " << directory_.string() << '\n';
    return 0;
  } catch (const CLI::Success& request) {
    return app.exit(request);
  } catch (const CLI::ParseError& error) {
    std::cerr << name_ << ": " << error.what() << " (see --help)\n";
    return 2;
  } catch (const std::exception& error) {
    std::cerr << name_ << ": " << error.what() << '\n';
    return 1;
  }
}

void Example::metric(const std::string& name, double value) {
  if (!std::isfinite(value)) {
    leftinv::detail::fail("metric ", name, ": expected a finite number, found ", value);
  }
  metrics_.emplace_back(name, value);
  std::cout << name << " = " << value << '\n' << std::flush;
}

void Example::expect(const std::string& name, const Bounds& bounds) {
  if (!is_checked_) return;
  has_bounds_ = true;
  const auto found = std::ranges::find(metrics_, name, &std::pair<std::string, double>::first);
  if (found == metrics_.end()) leftinv::detail::fail("expected the metric ", name, ", found none");
  if (found->second >= bounds.least && found->second <= bounds.most) return;
  leftinv::detail::fail("metric ", name, ": expected a quick run to give from ", bounds.least,
                        " to ", bounds.most, ", found ", found->second);
}

void Example::write_metrics() const {
  auto metrics = nlohmann::ordered_json::object();
  for (const auto& [name, value] : metrics_) metrics[name] = value;
  std::ofstream file(output("metrics.json"));
  file << metrics.dump(2) << '\n' << std::flush;
  if (!file) leftinv::detail::fail(output("metrics.json").string(), ": cannot write the file");
}

}  // namespace examples
