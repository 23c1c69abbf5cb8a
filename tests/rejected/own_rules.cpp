// Rules that a user's header declares read like the library's.
#include <leftinv/dsl.hpp>
#include <leftinv/model/composition.hpp>

using namespace leftinv;

LEFTINV_RULE(window_must_fit_the_input_that_it_looks_at, m_n);
LEFTINV_RULE(window_must_not_be_empty, none);
LEFTINV_RULE(window_must_keep_every_channel, text);

template <int M>
struct Window {
  static std::string name() { return "Window"; }
  static constexpr Description describe(const Setting& setting) {
    const int n = setting.input.channels;
    if (M < 1) return refusal(Violation{window_must_not_be_empty});
    if (M > n) return refusal(Violation{window_must_fit_the_input_that_it_looks_at, M, n});
    return {.output = setting.input.with_channels(M),
            .injective = unknown("it drops channels"),
            .obstacle = {window_must_keep_every_channel, "widen it"}};
  }
  static auto forward(auto& /*op*/, const auto& /*p*/, const auto& x) { return x.slice(0, M); }
};

#if CASE == 1
// expect 1: window_must_fit_the_input_that_it_looks_at<layer<1, 1>, m<4>, n<3>>
struct Bad : Injective<On<Vec<3>>, Chain<Reverse, Window<4>>> {};
#elif CASE == 2
// expect 2: window_must_not_be_empty<layer<1>>
Model<Chain<On<Vec<3>>, Window<0>>> bad;
#elif CASE == 3
// expect 3: window_must_keep_every_channel<layer<1>
// expect 3: "widen it"
struct Bad : Injective<On<Vec<3>>, Window<2>> {};
#elif CASE == 4
// expect 4: window_must_keep_every_channel<layer<1>
// expect 4: "widen it"
void bad(const Model<Chain<On<Vec<3>>, Window<2>>>& model) { model.inverse(Batch<float>(1, 2)); }
#endif
