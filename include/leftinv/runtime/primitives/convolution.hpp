// Convolution with zeros beyond the edge, as three instructions: framing an image, convolving a
// framed one, and correlating two framed ones for the gradient of the weights.
#pragma once

#include <algorithm>
#include <cstddef>
#include <string>
#include <vector>

#include "leftinv/runtime/primitives/primitive.hpp"

namespace leftinv::detail::primitives {

// The options of all three are the frame, and whether the convolution is transposed.
inline Frame frame_of(const Attributes& attributes) {
  return {attributes.options[0], attributes.options[1], attributes.options[2]};
}
inline bool is_transposed(const Attributes& attributes) { return attributes.options[3] != 0; }

inline Attributes attributes_of(const Frame& frame, bool transposed = false) {
  return {{frame.height, frame.width, frame.kernel, transposed ? 1 : 0}};
}

struct Framing {
  static constexpr const char* name = "framing";

  LEFTINV_SETUP static View record(Builder& op, const Rows& x, const Frame& frame) {
    const Rows like{{x.rows, frame.sites(x.lanes), x.lanes}, x.phase};
    return op.view(op.whole(op.record(name, {op.view(x)}, like, attributes_of(frame))));
  }

  template <class T>
  static void run(const Call& call, const Memory& memory) {
    const Frame frame = frame_of(call);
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
  LEFTINV_SETUP static void pull(Pullback& /*at*/) {}

  LEFTINV_SETUP static void push(Pushforward& at) { at.repeat_on_tangents(1); }

  LEFTINV_SETUP static void emit(const Call& call, CText& c) {
    const Frame frame = frame_of(call);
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

// The cotangent of the weights. If its output is a total, it adds to it.
struct Correlation {
  static constexpr const char* name = "correlation";

  template <class T>
  static void run(const Call& call, const Memory& memory) {
    const Operand& seed = call.in[0];
    const Operand& x = call.in[1];
    T* const out = memory.at<T>(call.out[0]);
    if (call.out[0].arena != Arena::totals) std::fill_n(out, call.out[0].size(), T{0});
    cpu<T>().correlate({frame_of(call), x.lanes, x.rows, seed.rows, memory.at<T>(seed),
                        memory.at<T>(x), x.stride, out});
  }
};

// Its inputs are the weights, the framed image, the image itself and perhaps a bias.
struct Convolution {
  static constexpr const char* name = "convolution";

  static constexpr int longest_side = 4095;

  LEFTINV_SETUP static Rows call(Builder& op, const Arguments& in) {
    const Rows x = in.in(1);
    const int width = in.integer(0, 1);
    const Frame frame{x.sites / width, width, in.integer(1, 1, 63)};
    in.require(x.sites % width == 0, "whole rows of an image", x.sites);
    in.require(frame.kernel % 2 == 1, "an odd kernel", frame.kernel);
    if (std::max(frame.height, width) > longest_side) {
      fail("convolution: expected sides of at most ", longest_side, ", found ", frame.height, " x ",
           width);
    }
    const Rows w = in.shared(0, nothing, size_from(x.rows, frame.kernel * frame.kernel));
    const Rows bias = in.shared(2, w.rows, 1);
    return record(op, w, x, &bias, frame, /*transposed=*/false);
  }

  template <class T>
  static void run(const Call& call, const Memory& memory) {
    const Frame frame = frame_of(call);
    const Operand& w = call.in[0];
    const Operand& x = call.in[1];
    const Operand& y = call.out[0];
    const std::ptrdiff_t taps = frame.kernel * frame.kernel;
    const bool transposed = is_transposed(call);
    cpu<T>().convolve({frame, x.lanes, x.rows, y.rows,
                       memory.at<T>(w) + (transposed ? taps - 1 : 0), transposed ? taps : w.stride,
                       transposed ? w.stride : taps, transposed ? -1 : 1,
                       call.in.size() > 3 ? memory.at<T>(call.in[3]) : nullptr, memory.at<T>(x),
                       x.stride, memory.at<T>(y), y.stride});
  }

  LEFTINV_SETUP static void pull(Pullback& at) {
    Builder& op = at.op();
    const Rows w = at.in(0);
    const Rows g = at.seed();
    const Frame frame = frame_of(at.attributes());
    if (at.wants(0)) {
      const Rows like{w, std::max(g.phase, at.in(1).phase)};
      const View framed = Framing::record(op, g, frame);
      at.add(0, op.whole(op.record(Correlation::name, {framed, op.view(at.in(1))}, like,
                                   at.attributes(), 1, /*is_total=*/like.phase == Phase::sample)));
    }
    if (at.wants(2)) {
      at.add(2, record(op, w, g, nullptr, frame, /*transposed=*/true));
    }
    at.add(3, g);
  }

  LEFTINV_SETUP static void push(Pushforward& at) { at.repeat_on_tangents(3); }

  LEFTINV_SETUP static void emit(const Call& call, CText& c) {
    const Frame frame = frame_of(call);
    const int kernel = frame.kernel;
    const std::string each = CText::each("j", frame.width);
    const std::string row = c.loop("i", call.out[0].rows);
    c.open("for (int r = 0; r < ", frame.height, "; ++r)");
    c.line(c.real(), " sum[", frame.width, "];");
    c.line(each, "sum[j] = ", call.in.size() > 3 ? c.entry(call.in[3], row) : "0", ";");
    const std::string channel = c.loop("k", call.in[1].rows);
    const std::string u = c.loop("u", kernel);
    const std::string v = c.loop("v", kernel);
    // The adjoint exchanges the channels, and turns the kernel round.
    const int taps = kernel * kernel;
    const std::string weight =
        is_transposed(call)
            ? c.entry(call.in[0], channel,
                      c.index({{"1", taps - 1}, {row, taps}, {u, -kernel}, {v, -1}}))
            : c.entry(call.in[0], row, c.index({{channel, taps}, {u, kernel}, {v, 1}}));
    const std::string site = c.index({{"r", frame.pitch()}, {u, frame.pitch()}, {v, 1}, {"j", 1}});
    c.line(each, "sum[j] += ", weight, " * ", c.entry(call.in[1], channel, site), ";");
    c.close(3);
    c.line(each, c.entry(call.out[0], row, c.index({{"r", frame.width}, {"j", 1}})), " = sum[j];");
    c.close(2);
  }

 private:
  LEFTINV_SETUP static Rows record(Builder& op, const Rows& w, const Rows& x, const Rows* bias,
                                   const Frame& frame, bool transposed) {
    const int kernel = frame.kernel;
    Rows like{{transposed ? w.sites / (kernel * kernel) : w.rows, x.sites, x.lanes},
              std::max(w.phase, x.phase)};
    std::vector<View> inputs{op.view(w), Framing::record(op, x, frame), op.view(x)};
    if (bias != nullptr) {
      inputs.push_back(op.dense_view(*bias));
      like.phase = std::max(like.phase, bias->phase);
    }
    return op.whole(op.record(name, inputs, like, attributes_of(frame, transposed)));
  }
};

}  // namespace leftinv::detail::primitives
