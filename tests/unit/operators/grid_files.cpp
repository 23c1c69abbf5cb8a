#include <doctest/doctest.h>

#include <array>
#include <fstream>
#include <leftinv/io/grid_table.hpp>
#include <string>
#include <vector>

#include "support/numbers.hpp"
#include "support/scratch.hpp"

namespace {

using namespace leftinv;

struct NodeFiles {
  testing::Scratch scratch;
  Batch<double> table{{0.5, 2, 0.25}, {-1.5, 3, 0.5}, {0.75, -1, 0.125}};
  Grid expected = Grid::scattered(table.leftCols(2), table.col(2));

  [[nodiscard]] Grid of_text(const std::string& text, const GridFileOptions& options = {}) const {
    std::ofstream(scratch.path("nodes.csv")) << text;
    return read_grid(scratch.path("nodes.csv"), options);
  }
};

TEST_CASE_FIXTURE(NodeFiles, "nodes are read from tables as users save them") {
  CHECK(expected.node(1, 0) == -1.5);
  CHECK(expected.weight(2) == 0.125);
  CHECK(of_text("0.5 2 0.25\n-1.5 3 0.5\n0.75 -1 0.125\n") == expected);
  CHECK(of_text("Mesh 3\n\nArea (m2);Y;X\n0,25;2;0,5\n0,5;3;-1,5\n0,125;-1;0,75\n") == expected);
  CHECK(of_text("node,x,y,w,u\n7,0.5,2,0.25,1\n8,-1.5,3,0.5,2\n9,0.75,-1,0.125,4\n") == expected);
  CHECK(of_text("id,x,t,dV\n7,0.5,2,0.25\n8,-1.5,3,0.5\n9,0.75,-1,0.125\n") == expected);
  CHECK(of_text("m,a,b\n0.25,0.5,2\n0.5,-1.5,3\n0.125,0.75,-1\n",
                {.table = {.columns = {"a", "b", "m"}}}) == expected);

  write_npy(scratch.path("nodes.npy"), table);
  write_npy(scratch.path("points.npy"), Batch<double>(table.leftCols(2)));
  write_npy(scratch.path("weights.npy"), Eigen::VectorXd(table.col(2)));
  CHECK(read_grid(scratch.path("nodes.npy")) == expected);
  CHECK(read_grid(scratch.path("points.npy"), scratch.path("weights.npy")) == expected);
  CHECK(read_grid(scratch.path("nodes.npy"), {.box = {{-2, 1}, {-4, 4}}}).low(1) == -4);
  CHECK_ERROR(read_grid(scratch.path("points.npy"), scratch.path("nodes.npy")),
              "expected a column of 3 weights, found 3 x 3");
}

TEST_CASE_FIXTURE(NodeFiles, "nodes that make no grid are refused") {
  CHECK_ERROR(of_text("x,y,z\n1,2,3\n4,5,7\n"), "named weight, area or volume, found 0");
  CHECK_ERROR(of_text("x,y,heat\n1,2,3\n4,5,7\n"), "named weight, area or volume, found 0");
  CHECK_ERROR(of_text("x,u,v,w\n1,2,3,4\n4,5,7,8\n"), "named weight, area or volume, found 0");
  CHECK_ERROR(of_text("1,2,3,4,5\n4,5,7,1,1\n"), "1 to 3 coordinates and a weight, found 4");
  CHECK_ERROR(of_text("x,w\n1,2\n4,-5\n"), "nodes.csv: grid node 1: expected a positive weight");
  CHECK_ERROR(of_text("x,w\n1,2\n4,5\n", {.box = {{0, 2}}}), "within [0, 2], found 4");
  CHECK_ERROR(Grid::scattered(table, {1, 1}), "expected 3 weights, found 2");
  CHECK_ERROR(Grid::scattered(table / 0.0, {1, 1, 1}), "grid node 0: expected finite numbers");
  CHECK_ERROR(expected * Grid::uniform(2), "found one of scattered nodes");
}

}  // namespace
