// Other libraries may change their private names in any release.
#include <doctest/doctest.h>

#include <cstdlib>

TEST_CASE("no source names a private part of another library") {
  const char* const search =
      "cd '" LEFTINV_SOURCE_DIR
      "' && grep -rnE --include='*.[ch]pp' "
      "-e '\\b(Eigen|xt|xtl|xsimd|nlohmann|boost|hana|doctest|std)(::\\w+)*::"
      "((internal|detail|kernel|impl)\\b|_[_A-Z])' "
      "-e '#include <(bits|Eigen/src|[a-z/]+/detail)/' dsl include examples tests; test $? = 1";
  CHECK(std::system(search) == 0);
}
