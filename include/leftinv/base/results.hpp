// Values together with a number for each sample.
#pragma once

namespace leftinv {

template <class Values, class Numbers>
struct WithLogDet {
  Values values;
  Numbers log_det;  // ln |det| of the direction that was run
};

template <class Values, class Numbers>
struct WithLogProb {
  Values values;
  Numbers log_prob;
};

}  // namespace leftinv
