// A block is a matrix of numbers that a model stores for a layer.
#pragma once

#include <boost/hana/accessors.hpp>
#include <boost/hana/define_struct.hpp>
#include <boost/hana/for_each.hpp>
#include <cstddef>
#include <cstdint>
#include <utility>

namespace leftinv {

// How a new model fills a block. A fan-in divides the scale by its square root.
struct Fill {
  enum class Kind : std::uint8_t { constant, uniform, normal, permutation };
  Kind kind = Kind::constant;
  double scale = 0;
  int fan_in = 1;

  static constexpr Fill constant(double value) { return {Kind::constant, value, 1}; }
  static constexpr Fill uniform(double scale, int fan_in = 1) {
    return {Kind::uniform, scale, fan_in};
  }
  static constexpr Fill normal(double scale, int fan_in = 1) {
    return {Kind::normal, scale, fan_in};
  }
  static constexpr Fill permutation() { return {Kind::permutation, 0, 1}; }
};

// What a buffer must hold, besides finite numbers, for the layer's facts to be true. With the last,
// each entry of its first half is below that of its second.
enum class Holds : std::uint8_t {
  anything,
  positive_numbers,
  a_permutation,
  indices,
  lows_then_highs
};

struct Block {
  int rows = 0;
  int columns = 1;
  Fill fill = {};
  bool trainable = true;
  Holds holds = Holds::anything;
  int limit = 0;  // indices are whole numbers below this

  [[nodiscard]] constexpr int size() const { return rows * columns; }
};

// A block that is saved and never trained.
constexpr Block buffer(int rows, int columns, Fill fill, Holds holds = Holds::anything,
                       int limit = 0) {
  return {rows, columns, fill, false, holds, limit};
}

// Layers whose blocks can be set from data.
enum class Start : std::uint8_t { as_filled, standardising, at_principal_components };

namespace detail {

template <class B>
struct NoBlocks {
  BOOST_HANA_DEFINE_STRUCT(NoBlocks);
};

// The struct whose member i is make(i). It avoids reflection, which is slow to compile.
template <template <class> class Blocks, class Member>
Blocks<Member> make_blocks(const auto& make) {
  return [&]<std::size_t... Index>(std::index_sequence<Index...> /*indices*/) {
    return Blocks<Member>{make(Index)...};
  }(std::make_index_sequence<sizeof(Blocks<Block>) / sizeof(Block)>{});
}

// Calls visit(name, member) for each member of a Hana struct.
template <class Blocks, class Visit>
constexpr void for_each_block(Blocks& blocks, Visit&& visit) {
  boost::hana::for_each(boost::hana::accessors<std::remove_const_t<Blocks>>(), [&](auto member) {
    visit(boost::hana::first(member).c_str(), boost::hana::second(member)(blocks));
  });
}

}  // namespace detail
}  // namespace leftinv
