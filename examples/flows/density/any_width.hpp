// A TableFlow whose widths are chosen at run time.
#pragma once

#include <leftinv/any_model.hpp>

namespace examples {

// It has the layers and numbers of Model<TableFlow<columns, given>, T>{seed}, so its file loads as
// that type. Its loops are compiled for float; in double the runtime interprets them.
template <class T>
leftinv::AnyModel<T> new_table_flow(int columns, int given, leftinv::Seed seed);

}  // namespace examples
