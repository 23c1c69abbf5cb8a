// Flattens a network into its layers and composes their descriptions in one constexpr loop.
#pragma once

#include <boost/hana/basic_tuple.hpp>
#include <utility>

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

template <int Size>
struct Analysis {
  Summary summary;
  Table<Setting, Size> setting{};
  Table<Path, Size> path{};
};

// Writes the path and the demand of each leaf of L, starting at `next`.
template <class L, int Size>
constexpr void locate(Analysis<Size>& analysis, int& next, const Path& path, Demand demand) {
  if constexpr (IsComposite<L>) {
    const Demand inner = L::demand > demand ? L::demand : demand;
    int index = 0;
    for (int copy = 0; copy < L::copies; ++copy) {
      [&]<class... Ls>(boost::hana::basic_tuple<Ls...>* /*layers*/) {
        [[maybe_unused]] const Table<int, sizeof...(Ls)> in_order{
            (locate<Ls>(analysis, next, path.then(index++), inner), 0)...};
      }(static_cast<typename L::Layers*>(nullptr));
    }
  } else {
    analysis.path[next] = path.depth == 0 ? path.then(0) : path;
    analysis.setting[next++].demand = demand;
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

template <class F, class... Ls>
constexpr Analysis<sizeof...(Ls)> analyse(const Setting& outer, List<Ls...> /*leaves*/) {
  constexpr int size = sizeof...(Ls);
  Analysis<size> analysis;
  int next = 0;
  locate<F>(analysis, next, {}, outer.demand);

  const Table<Role, size + 1> roles{role_of<Ls>()...};
  const Table<Space, size> wanted{wanted_by<Ls>()...};
  const Table<Describer, size> describers{describer_of<Ls>()...};
  Composer composer(outer);
  for (int i = 0; i < size; ++i) {
    Setting& setting = analysis.setting[i];
    setting.before_rectifier = roles[i] == Role::affine && roles[i + 1] == Role::rectifier &&
                               setting.demanded() && analysis.setting[i + 1].demanded();
    setting.starts_at_zero = outer.starts_at_zero && i == size - 1;
    setting = composer.setting(setting);
    composer.add(setting, wanted[i], roles[i], describers[i](setting), analysis.path[i]);
  }
  analysis.summary = composer.summary();
  return analysis;
}

template <class F>
constexpr Analysis<Leaves<F>::size> analyse(const Setting& outer) {
  return analyse<F>(outer, Leaves<F>{});
}

// The setting of a network that stands alone.
template <class F>
inline constexpr Setting alone{.input = input_of<F>(), .at_start = true};

template <class F, Setting Outer>
inline constexpr auto analysis_of = analyse<F>(Outer);

template <class F>
inline constexpr Summary summary_of = analysis_of<F, alone<F>>.summary;

}  // namespace leftinv::detail
