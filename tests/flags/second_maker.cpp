// A second file that makes a model, built for any processor.
#include <cstdio>
#include <leftinv/any_model.hpp>
#include <leftinv/layers/activations.hpp>
#include <leftinv/model/model.hpp>
#include <string>

using namespace leftinv;

AnyModel<float> make_flow();
extern const int makers_vector_size;

int main() {
  const bool mixed = makers_vector_size != detail::vector_size<float>;
  try {
    const Model<Chain<On<Vec<40>>, Tanh>> squash;
    static_cast<void>(make_flow());
  } catch (const Error& error) {
    std::puts(error.what());
    return mixed && std::string(error.what()).find("same -march") != std::string::npos ? 0 : 1;
  }
  return mixed ? 1 : 0;
}
