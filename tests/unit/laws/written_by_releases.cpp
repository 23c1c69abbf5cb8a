// doctest runs files in the order of their names, and this one has to be last.
#include "support/released.hpp"

TEST_CASE("every file of a release is still opened by a test") {
  using namespace leftinv::testing;
  for (const int version : {1, 2}) {
    for (std::filesystem::path file :
         std::filesystem::directory_iterator(folder_of_networks(version)))
      CHECK_MESSAGE(released_names_asked_for.contains(file.replace_extension()), file);
  }
}
