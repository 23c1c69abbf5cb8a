// Every loop, for the instruction set of this file's flags.
#pragma once

#include <array>
#include <tuple>

#include "leftinv/cpu/compiled_loop.hpp"
#include "leftinv/cpu/loops/adam.hpp"
#include "leftinv/cpu/loops/convolve.hpp"
#include "leftinv/cpu/loops/dots.hpp"
#include "leftinv/cpu/loops/elementwise.hpp"
#include "leftinv/cpu/loops/fft.hpp"
#include "leftinv/cpu/loops/gated_dots.hpp"
#include "leftinv/cpu/loops/multiply.hpp"
#include "leftinv/cpu/loops/pairs.hpp"
#include "leftinv/cpu/loops/panel_packing.hpp"
#include "leftinv/cpu/loops/panel_product.hpp"
#include "leftinv/cpu/loops/sparse.hpp"
#include "leftinv/cpu/loops/sums.hpp"
#include "leftinv/cpu/loops/tiles.hpp"
#include "leftinv/cpu/loops/transpose.hpp"
#include "leftinv/cpu/table.hpp"
#include "leftinv/graph/own_functions.hpp"

namespace leftinv::detail::LEFTINV_SET {

template <class T, class Functions>
inline constexpr auto own_loops =
    std::apply([]<class... Each>(
                   Each... /*functions*/) { return std::array{&loops_of<Each, T, Use::value>...}; },
               Functions{});

#define LEFTINV_QUOTED(name) #name
#define LEFTINV_NAME_OF(set) LEFTINV_QUOTED(set)

template <class T>
inline constexpr Loops<T> table_of_loops{
    .name = LEFTINV_NAME_OF(LEFTINV_SET),
    .vector_size = vector_size<T>,
    .multiply = &multiply<T>,
    .convolve = &convolve<T>,
    .correlate = &correlate<T>,
    .fft_pass = &fft_pass<T>,
    .transpose = &transpose_matrix<T>,
    .add_to = &add_to<T>,
    .sum_of_squares = &sum_of_squares<T>,
    .adam = &adam<T>,
    .load_tile = &load_tile<T>,
    .store_tile = &store_tile<T>,
    .pack = &run_pack<T>,
    .panel_product_for = &panel_product_for<T>,
    .panel_outer = &run_panel_outer<T>,
    .dots_for = &dots_for<T>,
    .gated_dots = &run_gated_dots<T>,
    .to_lanes = &run_to_lanes<T>,
    .to_samples = &run_to_samples<T>,
    .map_by_sample = &run_map_by_sample<T>,
    .broadcast = &run_broadcast<T>,
    .sum = &run_sum<T>,
    .map_for = &map_for<T>,
    .root = &run_root<T>,
    .map_in_place = &map_in_place<T>,
    .own_functions = own_loops<T, OwnFunctions>.data(),
    .sparse_affine = &sparse_affine<T>,
    .sparse_scatter = &sparse_scatter<T>,
    .sparse_outer = &sparse_outer<T>,
    .pair_sum = &pair_sum<T>,
    .pair_push = &pair_push<T>,
    .pair_solve = &pair_solve<T>,
    .pair_slopes = &pair_slopes<T>,
    .pair_pull = &pair_pull<T>,
};

#undef LEFTINV_NAME_OF
#undef LEFTINV_QUOTED

template <class T>
const Loops<T>& all_loops() {
  return table_of_loops<T>;
}

}  // namespace leftinv::detail::LEFTINV_SET
