// The x with F(x, parameters) = y entry by entry, or NaN where there is none. F is strictly
// monotone, or has several outputs and positive principal minors.
// Gradients come from the implicit function theorem.
#pragma once

#include <string>
#include <vector>

#include "leftinv/formula/derivations.hpp"
#include "leftinv/runtime/primitives/primitive.hpp"

namespace leftinv::detail::primitives {

struct Root {
  static constexpr const char* name = "root";

  LEFTINV_SETUP static Rows call(Builder& op, const Arguments& in) {
    const SharedFunction& equation = in.function(in.inputs(), nothing);
    const int unknowns = equation->outputs();
    in.require(unknowns == 1 || (unknowns <= most_joint && in.inputs() >= 3 * unknowns),
               "at most 4 equations, with a box", unknowns);
    // Evaluation allocates nothing, so the stages are made now.
    for (const Derivation stage :
         {Derivation::search_start, Derivation::search_step, Derivation::search_finish})
      static_cast<void>(equation->derived(stage));
    return op.rows_of_outputs(op.map(equation, in.all(), name), unknowns);
  }

  template <class T>
  static Run runner(const Call& call) {
    const TapeFunction& step = *call.function->derived(Derivation::search_step);
    return cpu_for<T>(step.loops(), call.out[0].size()).root;
  }

  LEFTINV_SETUP static void pull(Pullback& at) {
    const int first = implicit_adjoint(at, [&](int i) { return at.seed(i); });
    for (int i = 0; i < at.inputs(); ++i) at.add(i, at.op().whole(first + i));
  }

  LEFTINV_SETUP static void push(Pushforward& at) {
    for (int output = 0; output < at.attributes().function->outputs(); ++output) {
      const auto axis = [&](int i) { return at.op().scalar(i == output ? 1 : 0); };
      at.add_partials(implicit_adjoint(at, axis), output);
    }
  }

  LEFTINV_SETUP static void emit(const Call& call, CText& c) {
    const int inputs = call.function->inputs();
    c_elementwise(c, call, [&](std::vector<std::string> in) {
      const auto stage = [&](Derivation way) {
        return c_routine(c, *call.function->derived(way), in);
      };
      for (const std::string& start : stage(Derivation::search_start)) {
        in.push_back(c.new_name());
        c.line(c.real(), " ", in.back(), " = ", start, ";");
      }
      c.open("while (", in[inputs + Search::outcome], " == ", c.number(Search::running), ")");
      const std::vector<std::string> next = stage(Derivation::search_step);
      for (int i = 0; i < std::ssize(next); ++i) c.line(in[inputs + i], " = ", next[i], ";");
      c.close();
      return stage(Derivation::search_finish);
    });
  }

 private:
  static int implicit_adjoint(auto& at, const auto& seed) {
    const int unknowns = at.attributes().function->outputs();
    std::vector<Rows> in;
    for (int i = 0; i < at.inputs(); ++i) in.push_back(i < unknowns ? at.out(i) : at.in(i));
    for (int i = 0; i < unknowns; ++i) in.push_back(seed(i));
    return at.op().map(at.attributes().function->derived(Derivation::implicit_adjoint), in);
  }
};

}  // namespace leftinv::detail::primitives
