/* Reads lines of a momentum and its mass and angles, and finds those again by the emitted C. */
#include <math.h>
#include <stdio.h>

#include "decay.h"

int main(void) {
  double y[3], expected[3], x[3], scratch[DECAY_SCRATCH];
  int rows = 0, wrong = 0;
  while (scanf("%lf %lf %lf %lf %lf %lf", y, y + 1, y + 2, expected, expected + 1, expected + 2) ==
         6) {
    decay_inverse(y, x, scratch);
    for (int i = 0; i < 3; ++i) wrong += !(fabs(x[i] - expected[i]) < 1e-10);
    ++rows;
  }
  printf("C: %d events inverted, %d numbers off by more than 1e-10\n", rows, wrong);
  return rows == 0 || wrong > 0;
}
