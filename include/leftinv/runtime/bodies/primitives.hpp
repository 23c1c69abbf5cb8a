// The table of all primitives.
#pragma once

#include <array>

#include "leftinv/runtime/primitives.hpp"
#include "leftinv/runtime/primitives/affine.hpp"
#include "leftinv/runtime/primitives/along_axis.hpp"
#include "leftinv/runtime/primitives/append.hpp"
#include "leftinv/runtime/primitives/block_product.hpp"
#include "leftinv/runtime/primitives/broadcast.hpp"
#include "leftinv/runtime/primitives/by_sample.hpp"
#include "leftinv/runtime/primitives/contraction.hpp"
#include "leftinv/runtime/primitives/convolution.hpp"
#include "leftinv/runtime/primitives/epsilon.hpp"
#include "leftinv/runtime/primitives/gather.hpp"
#include "leftinv/runtime/primitives/harmonics.hpp"
#include "leftinv/runtime/primitives/listing.hpp"
#include "leftinv/runtime/primitives/map.hpp"
#include "leftinv/runtime/primitives/pair_derivative.hpp"
#include "leftinv/runtime/primitives/pair_log_det.hpp"
#include "leftinv/runtime/primitives/pair_solve.hpp"
#include "leftinv/runtime/primitives/pair_sum.hpp"
#include "leftinv/runtime/primitives/pick_sites.hpp"
#include "leftinv/runtime/primitives/preimage.hpp"
#include "leftinv/runtime/primitives/primitive.hpp"
#include "leftinv/runtime/primitives/pseudo_inverse.hpp"
#include "leftinv/runtime/primitives/reflect.hpp"
#include "leftinv/runtime/primitives/reorder.hpp"
#include "leftinv/runtime/primitives/root.hpp"
#include "leftinv/runtime/primitives/sparse_affine.hpp"
#include "leftinv/runtime/primitives/sum.hpp"
#include "leftinv/runtime/primitives/transpose.hpp"
#include "leftinv/runtime/primitives/triangle.hpp"
#include "leftinv/runtime/primitives/winners.hpp"

namespace leftinv::detail {

namespace primitives {

template <class T, class... Ps>
inline constexpr std::array<Primitive, sizeof...(Ps)> table_of{primitive_of<Ps, T>()...};

template <class T>
inline constexpr const auto& all =
    table_of<T, Affine, AlongAxis, Append, BlockOuter, BlockProduct, Broadcast, ByFft, Concat,
             Constant, Contraction, Convolution, Correlation, CoupleReflections, Diagonal, Dots,
             Epsilon, Framing, GatedDots, Gather, Harmonics, Map, MapBySample, Pack, PairDerivative,
             PairDerivativeAdjoint, PairLogDet, PairLogDetAdjoint, PairSolve, PairSolveAdjoint,
             PairSolveTangent, PairSum, PairSumAdjoint, PairSumTangent, PanelOuter, PanelProduct,
             Pick, PickSites, Preimage, PseudoInverse, Reflect, ReflectionCotangent, Reorder,
             Reshape, Root, SparseAffine, SparseOuter, SparseScatter, Stride, Sum, ToLanes,
             ToSamples, Transpose, Triangle, Winners>;

}  // namespace primitives

template <class T>
Primitives all_primitives() {
  return {primitives::all<T>, sizeof(T), cpu<T>().vector_size};
}

}  // namespace leftinv::detail
