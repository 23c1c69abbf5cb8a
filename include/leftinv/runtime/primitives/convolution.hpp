// Convolution with zeros beyond the edge, as three instructions: framing an image, convolving a
// framed one, and correlating two framed ones for the gradient of the weights.
#pragma once

#include <algorithm>
#include <cstddef>
#include <string>
#include <vector>

#include "leftinv/graph/builder.hpp"
#include "leftinv/transforms/pullback.hpp"
#include "leftinv/base/error.hpp"
#include "leftinv/cpu/loops/convolve.hpp"

namespace leftinv::detail::primitives {

// The option of all three holds the frame, and whether the convolution is transposed.
struct FrameOption {
  static constexpr int longest_side = 4095;
  static constexpr int transposed = 1 << 30;

  static int of(const Frame& frame) {
    return frame.height | frame.width << 12 | frame.kernel << 24;
  }
  static Frame frame(int option) {
    return {option & longest_side, option >> 12 & longest_side, option >> 24 & 63};
  }
};

struct Framing {
  template <class Interpreter>
  static View record(Builder& op, const Rows& x, int option) {
    const Frame frame = FrameOption::frame(option);
    const Rows like{{x.rows, frame.sites(x.lanes), x.lanes}, x.phase};
    return op.view(op.whole(op.record(&Interpreter::template primitive<Framing>, {op.view(x)}, like,
                                      FrameOption::of(frame))));
  }

  template <class T>
  [[gnu::noinline]] static void run(const Call& call, const Memory& memory) {
    const Frame frame = FrameOption::frame(call.option);
    const Operand& x = call.in[0];
    const Operand& y = call.out[0];
    const std::ptrdiff_t lanes = x.lanes;
    for (int row = 0; row < x.rows; ++row) {
      const T* from = memory.at<T>(x) + row * x.stride;
      T* const start = memory.at<T>(y) + row * y.stride;
      T* to = std::fill_n(start, frame.first_site() * lanes, T{0});
      for (int line = 0; line < frame.height; ++line, from += frame.width * lanes) {
        to = std::fill_n(std::copy_n(from, frame.width * lanes, to), frame.margin() * lanes, T{0});
      }
      std::fill(to, start + y.stride, T{0});
    }
  }

  // Convolution passes its gradient to the image directly, so none arrives here.
  template <class Interpreter>
  static void pull(Pullback& /*at*/) {}

  template <class Interpreter>
  static void push(auto& at) {
    at.repeat_on_tangents(1);
  }

  static void emit(const Call& call, auto& c) {
    const Frame frame = FrameOption::frame(call.option);
    const std::string row = c.loop("i", call.out[0].rows);
    c.line(c.entry(call.out[0], row, c.loop("j", call.out[0].sites)), " = 0;");
    c.close();
    const std::string line = c.loop("r", frame.height);
    const std::string column = c.loop("j", frame.width);
    c.line(c.entry(call.out[0], row,
                   c.index({{"1", frame.first_site()}, {line, frame.pitch()}, {column, 1}})),
           " = ", c.entry(call.in[0], row, c.index({{line, frame.width}, {column, 1}})), ";");
    c.close(3);
  }
};

// Into a total it adds.
struct Correlation {
  template <class T>
  [[gnu::noinline]] static void run(const Call& call, const Memory& memory) {
    const Operand& seed = call.in[0];
    const Operand& x = call.in[1];
    T* const out = memory.at<T>(call.out[0]);
    if (call.out[0].arena != Arena::totals) std::fill_n(out, call.out[0].size(), T{0});
    correlate<T>({FrameOption::frame(call.option), x.lanes, x.rows, seed.rows, memory.at<T>(seed),
                  memory.at<T>(x), x.stride, out});
  }
};

// Its inputs are the weights, the framed image, the image itself and perhaps a bias.
struct Convolution {
  template <class Interpreter>
  LEFTINV_SETUP static Rows record(Builder& op, const Rows& w, const Rows& x, const Rows& bias,
                                   int width, int kernel) {
    const Frame frame{x.sites / width, width, kernel};
    if (std::max(frame.height, width) > FrameOption::longest_side) {
      fail("convolution: expected sides of at most ", FrameOption::longest_side, ", found ",
           frame.height, " x ", width);
    }
    return with_option<Interpreter>(op, w, x, &bias, FrameOption::of(frame));
  }

  template <class T>
  [[gnu::noinline]] static void run(const Call& call, const Memory& memory) {
    const Frame frame = FrameOption::frame(call.option);
    const Operand& w = call.in[0];
    const Operand& x = call.in[1];
    const Operand& y = call.out[0];
    const std::ptrdiff_t taps = frame.kernel * frame.kernel;
    const bool back = (call.option & FrameOption::transposed) != 0;
    convolve<T>({frame, x.lanes, x.rows, y.rows, memory.at<T>(w) + (back ? taps - 1 : 0),
                 back ? taps : w.stride, back ? w.stride : taps, back ? -1 : 1,
                 call.in.size() > 3 ? memory.at<T>(call.in[3]) : nullptr, memory.at<T>(x), x.stride,
                 memory.at<T>(y), y.stride});
  }

  template <class Interpreter>
  LEFTINV_SETUP static void pull(Pullback& at) {
    Builder& op = at.op();
    const Rows w = at.in(0);
    const Rows g = at.seed();
    if (at.wants(0)) {
      const Rows like{w, std::max(g.phase, at.in(1).phase)};
      const View framed = Framing::record<Interpreter>(op, g, at.option());
      at.add(0, op.whole(op.record(&Interpreter::template primitive<Correlation>,
                                   {framed, op.view(at.in(1))}, like, at.option(), 1,
                                   like.phase == Phase::sample)));
    }
    if (at.wants(2)) {
      at.add(2, with_option<Interpreter>(op, w, g, nullptr, at.option() | FrameOption::transposed));
    }
    at.add(3, g);
  }

  template <class Interpreter>
  static void push(auto& at) {
    at.repeat_on_tangents(3);
  }

  static void emit(const Call& call, auto& c) {
    const Frame frame = FrameOption::frame(call.option);
    const int kernel = frame.kernel;
    const std::string each = "for (int j = 0; j < " + std::to_string(frame.width) + "; ++j) ";
    const std::string row = c.loop("i", call.out[0].rows);
    c.open("for (int r = 0; r < ", frame.height, "; ++r)");
    c.line(c.real(), " sum[", frame.width, "];");
    c.line(each, "sum[j] = ", c.entry(call.in[3], row), ";");
    const std::string channel = c.loop("k", call.in[1].rows);
    const std::string u = c.loop("u", kernel);
    const std::string v = c.loop("v", kernel);
    const std::string tap = c.index({{channel, kernel * kernel}, {u, kernel}, {v, 1}});
    const std::string site = c.index({{"r", frame.pitch()}, {u, frame.pitch()}, {v, 1}, {"j", 1}});
    c.line(each, "sum[j] += ", c.entry(call.in[0], row, tap), " * ",
           c.entry(call.in[1], channel, site), ";");
    c.close(3);
    c.line(each, c.entry(call.out[0], row, c.index({{"r", frame.width}, {"j", 1}})), " = sum[j];");
    c.close(2);
  }

 private:
  template <class Interpreter>
  static Rows with_option(Builder& op, const Rows& w, const Rows& x, const Rows* bias, int option) {
    const int kernel = FrameOption::frame(option).kernel;
    const bool back = (option & FrameOption::transposed) != 0;
    Rows like{{back ? w.sites / (kernel * kernel) : w.rows, x.sites, x.lanes},
              std::max(w.phase, x.phase)};
    std::vector<View> inputs{op.view(w), Framing::record<Interpreter>(op, x, option), op.view(x)};
    if (bias != nullptr) {
      inputs.push_back(op.view(*bias, true));
      like.phase = std::max(like.phase, bias->phase);
    }
    return op.whole(op.record(&Interpreter::template primitive<Convolution>, inputs, like, option));
  }
};

}  // namespace leftinv::detail::primitives
