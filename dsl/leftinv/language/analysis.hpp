// Flattens a network into its layers and composes their descriptions in one constexpr loop.
#pragma once

#include <boost/hana/basic_tuple.hpp>
#include <utility>

#include "leftinv/language/allowance.hpp"
#include "leftinv/language/composition.hpp"
#include "leftinv/language/layer.hpp"

namespace leftinv::detail {

template <class L>
concept IsComposite = requires { typename L::Layers; };

template <class L>
concept IsLayer = IsComposite<L> || requires(const Setting& setting) { L::describe(setting); };

template <class... Items>
struct List {
  static constexpr int size = sizeof...(Items);
};

// The concatenation of lists.
template <class... Lists>
struct Join {
  using Type = List<>;
};
template <class... A>
struct Join<List<A...>> {
  using Type = List<A...>;
};
template <class... A, class... B, class... Rest>
struct Join<List<A...>, List<B...>, Rest...> : Join<List<A..., B...>, Rest...> {};
template <class... A, class... B, class... C, class... D, class... Rest>
struct Join<List<A...>, List<B...>, List<C...>, List<D...>, Rest...>
    : Join<List<A..., B..., C..., D...>, Rest...> {};

template <class L>
struct Flat {
  using Type = List<L>;
};
template <class Layers, class Copies>
struct FlatCopies;
template <class... Ls, int... Copy>
struct FlatCopies<boost::hana::basic_tuple<Ls...>, std::integer_sequence<int, Copy...>> {
  using One = typename Join<typename Flat<Ls>::Type...>::Type;
  using Type = typename Join<std::enable_if_t<(Copy >= 0), One>...>::Type;
};
template <IsComposite L>
struct Flat<L> : FlatCopies<typename L::Layers, std::make_integer_sequence<int, L::copies>> {};

// The layers of F that are not chains, in order.
template <class F>
using Leaves = typename Flat<F>::Type;

template <class L>
constexpr Space wanted_by() {
  if constexpr (requires { L::input; }) {
    return L::input;
  } else {
    return {};
  }
}

template <class L>
constexpr Role role_of() {
  if constexpr (requires { L::role; }) {
    return L::role;
  } else {
    return Role::other;
  }
}

// Only a layer that says so is shown a domain for each channel. Any other might move its channels.
template <class L>
concept SeesChannels = requires { requires L::sees_channels; };

// Its description may take much of the compiler's limit on one constant evaluation.
template <class L>
concept IsCostly = requires { requires L::is_costly; };

template <int Size>
struct Analysis {
  Summary summary;
  Table<Setting, Size> setting{};
  Table<Path, Size> path{};
};

// Writes the path and the demands of each leaf of L, starting at `next`.
template <class L, int Size>
constexpr void locate(Analysis<Size>& analysis, int& next, const Path& path, Demand demand,
                      bool has_ratio) {
  if constexpr (IsComposite<L>) {
    has_ratio |= L::ratio > 0;
    const Demand inner = L::demand > demand ? L::demand : demand;
    int index = 0;
    for (int copy = 0; copy < L::copies; ++copy) {
      [&]<class... Ls>(boost::hana::basic_tuple<Ls...>* /*layers*/) {
        [[maybe_unused]] const Table<int, sizeof...(Ls)> in_order{
            (locate<Ls>(analysis, next, path.then(index++), inner, has_ratio), 0)...};
      }(static_cast<typename L::Layers*>(nullptr));
    }
  } else {
    analysis.path[next] = path.depth == 0 ? path.then(0) : path;
    analysis.setting[next].ratio = has_ratio ? 1 : 0;
    analysis.setting[next++].demand = demand;
  }
}

// Serves the Conditioned chains in L, the inner ones first.
template <class L>
constexpr void meet_ratios(Claim* claims, int& next, Excess& excess) {
  if constexpr (IsComposite<L>) {
    const int first = next;
    for (int copy = 0; copy < L::copies; ++copy) {
      [&]<class... Ls>(boost::hana::basic_tuple<Ls...>* /*layers*/) {
        [[maybe_unused]] const Table<int, sizeof...(Ls)> in_order{
            (meet_ratios<Ls>(claims, next, excess), 0)...};
      }(static_cast<typename L::Layers*>(nullptr));
    }
    if (L::ratio > 0 && !excess.violation) excess = meet_ratio(claims, first, next, L::ratio);
  } else {
    ++next;
  }
}

// Takes from `other` what `space` leaves open.
constexpr Space completed(Space space, const Space& other) {
  if (space.channels == 0) space.channels = other.channels;
  if (space.kind == Space::Kind::any) {
    space.kind = other.kind;
    space.dim = other.dim;
  }
  if (space.kind == other.kind && space.height == 0) {
    space.height = other.height;
    space.width = other.width;
  }
  return space;
}

// The size and the kind come from the first layers that state them, as those before keep both.
template <class... Ls>
constexpr Space stated_input(List<Ls...> /*leaves*/) {
  const Table<Space, sizeof...(Ls) + 1> wanted{wanted_by<Ls>()...};
  const Table<Role, sizeof...(Ls)> roles{role_of<Ls>()...};
  Space input = wanted[roles[0] == Role::context ? 1 : 0];
  for (const Space& space : wanted) input = completed(input, space);
  return input;
}

// The input space of F, completed from `around` where F is silent.
template <class F>
constexpr Space input_of(const Space& around = {.kind = Space::Kind::vec}) {
  return completed(stated_input(Leaves<F>{}), around);
}

template <class F>
constexpr Analysis<Leaves<F>::size> analyse(const Setting& outer);

// Most layers refuse an input on which they may be undefined. One that is of use all the same, as a
// left inverse is, has `is_defined_on`.
template <class L>
concept MayBePartial = requires { &L::is_defined_on; };

template <class L>
constexpr bool holds_partial_map() {
  if constexpr (requires { typename L::Inner; }) {
    return []<class... Ls>(List<Ls...> /*leaves*/) {
      return (false || ... || (MayBePartial<Ls> || holds_partial_map<Ls>()));
    }(Leaves<typename L::Inner>{});
  } else {
    return false;
  }
}

// What L says of itself, less what does not hold because it, or a network in it, may be undefined.
template <class L>
constexpr Description described(const Setting& setting) {
  Description description = L::describe(setting);
  if (description.violation) return description;
  if constexpr (MayBePartial<L>) description.defined = L::is_defined_on(setting, description);
  if constexpr (holds_partial_map<L>()) {
    description.defined &=
        analyse<typename L::Inner>(L::inner_setting(setting)).summary.defined.proved();
  }
  if (!description.defined) {
    if (description.injective.proved())
      description.obstacle = Violation{Rule::inner_network_must_be_defined_on_its_input};
    description.injective = description.onto = perhaps_undefined;
    description.off_range = OffRange::unknown;
    description.has_log_det = false;
  }
  return description;
}

using Describer = Description (*)(const Setting&);

template <class L>
constexpr Describer describer_of() {
  if constexpr (MayBePartial<L> || holds_partial_map<L>()) {
    return &described<L>;
  } else {
    return &L::describe;
  }
}

// All of its setting that a costly layer reads.
template <class L>
constexpr Setting key_for(const Setting& setting) {
  if constexpr (requires { typename L::Inner; }) {
    return {.input = setting.input, .context = setting.context, .ratio = setting.ratio};
  } else {
    return {.input = setting.input};
  }
}

// A constant evaluation of its own, which every use of that layer in that setting shares.
template <class L, Setting Key>
inline constexpr Description remembered = describer_of<L>()(Key);

// The chain up to a leaf, if the leaves stand alone.
template <class Layers, int Index>
constexpr Composer compose_up_to();
template <class Layers, int Index>
inline constexpr Composer composed_up_to = compose_up_to<Layers, Index>();

template <class Layers, class L, int Index>
constexpr Description from_memory(const Setting& setting) {
  constexpr Setting key = key_for<L>(composed_up_to<Layers, Index>.setting({}));
  const Setting asked = key_for<L>(setting);
  const Space& a = key.input;
  const Space& b = asked.input;
  const bool is_same = a.channels == b.channels && a.kind == b.kind && a.dim == b.dim &&
                       a.height == b.height && a.width == b.width && a.has_domains_of(b) &&
                       key.context == asked.context && key.ratio == asked.ratio;
  return is_same ? remembered<L, key> : describer_of<L>()(setting);
}

// What the loop over a chain needs of one leaf.
struct Leaf {
  Describer describe = nullptr;
  Role role = Role::other;
  bool sees_channels = false;
  Space wanted;
};

template <class Layers, class L, int Index, bool IsNeeded = true>
constexpr Leaf leaf_of() {
  Leaf leaf{nullptr, role_of<L>(), SeesChannels<L>, wanted_by<L>()};
  if constexpr (IsNeeded && IsCostly<L>) {
    leaf.describe = &from_memory<Layers, L, Index>;
  } else if constexpr (IsNeeded) {
    leaf.describe = describer_of<L>();
  }
  return leaf;
}

// The latest costly leaf before `index`, or 0.
template <class... Ls>
constexpr int costly_before(List<Ls...> /*leaves*/, int index) {
  const Table<bool, sizeof...(Ls)> is_costly{IsCostly<Ls>...};
  while (--index > 0 && !is_costly[index]) continue;
  return index;
}

// It goes on from the costly leaf before, so that each leaf is composed once.
template <class Layers, int End>
constexpr Composer compose_up_to() {
  if constexpr (End == 0) {
    return Composer(
        {.input = completed(stated_input(Layers{}), {.kind = Space::Kind::vec}), .at_start = true});
  } else {
    constexpr int first = costly_before(Layers{}, End);
    Composer composer = composed_up_to<Layers, first>;
    const auto add = [&](const Leaf& leaf) {
      if (!leaf.sees_channels) composer.merge_domains();
      const Setting setting = composer.setting({});
      composer.add(setting, leaf.wanted, leaf.role, leaf.describe(setting), {});
      return 0;
    };
    [&]<class... Ls, int... Index>(List<Ls...> /*leaves*/,
                                   std::integer_sequence<int, Index...> /*indices*/) {
      [[maybe_unused]] const Table<int, sizeof...(Ls)> in_order{
          (Index >= first && Index < End
               ? add(leaf_of<Layers, Ls, Index, (Index >= first && Index < End)>())
               : 0)...};
    }(Layers{}, std::make_integer_sequence<int, Layers::size>{});
    return composer;
  }
}

// Fills the settings and the summary, and `claims` with the distortion of each layer.
template <int Size>
constexpr void compose(Analysis<Size>& analysis, const Setting& outer, const Leaf* leaves,
                       Claim* claims, const Excess& excess = {}) {
  Composer composer(outer);
  for (int i = 0; i < Size; ++i) {
    Setting& setting = analysis.setting[i];
    const Leaf& leaf = leaves[i];
    setting.before_rectifier = leaf.role == Role::affine && i + 1 < Size &&
                               leaves[i + 1].role == Role::rectifier && setting.demanded() &&
                               analysis.setting[i + 1].demanded();
    setting.starts_at_zero = outer.starts_at_zero && i == Size - 1;
    if (!leaf.sees_channels) composer.merge_domains();
    setting = composer.setting(setting);
    const Description description = leaf.describe(setting);
    composer.add(setting, leaf.wanted, leaf.role, description, analysis.path[i]);
    if (i == excess.layer) composer.refuse(excess.violation, analysis.path[i]);
    if (setting.ratio > 0)
      claims[i] = {description.stretch, description.is_adjustable, description.takes_gain};
  }
  analysis.summary = composer.summary();
}

// With a ratio to meet, a first pass finds the least distortion of each layer.
template <class F, class... Ls, int... Index>
constexpr Analysis<sizeof...(Ls)> analyse(const Setting& outer, List<Ls...> /*leaves*/,
                                          std::integer_sequence<int, Index...> /*indices*/) {
  constexpr int size = sizeof...(Ls);
  Analysis<size> analysis;
  int next = 0;
  locate<F>(analysis, next, {}, outer.demand, outer.ratio > 0);
  const Table<Leaf, size> leaves{leaf_of<List<Ls...>, Ls, Index>()...};
  Table<Claim, size> claims{};
  compose(analysis, outer, leaves, claims);

  bool has_ratio = false;
  for (int i = 0; i < size; ++i) has_ratio |= analysis.setting[i].ratio > 0;
  if (!has_ratio || analysis.summary.violation) return analysis;
  Excess excess;
  meet_ratios<F>(claims, next = 0, excess);
  if (outer.ratio > 1) share_out(claims, claims + size, outer.ratio);
  for (int i = 0; i < size; ++i) {
    analysis.setting[i].ratio *= claims[i].share;
    analysis.setting[i].gain = claims[i].gain;
  }
  compose(analysis, outer, leaves, claims, excess);
  return analysis;
}

template <class F>
constexpr Analysis<Leaves<F>::size> analyse(const Setting& outer) {
  return analyse<F>(outer, Leaves<F>{}, std::make_integer_sequence<int, Leaves<F>::size>{});
}

// The setting of a network that stands alone.
template <class F>
inline constexpr Setting alone{.input = input_of<F>(), .at_start = true};

template <class F, Setting Outer>
inline constexpr auto analysis_of = analyse<F>(Outer);

template <class F>
inline constexpr Summary summary_of = analysis_of<F, alone<F>>.summary;

}  // namespace leftinv::detail
