/* Reads lines of y1, y2 and the library's ln p(y), and compares the emitted function with them. */
#include "wave.h"

#include <stdio.h>

int main(void) {
  float y[WAVE_OUTPUTS], scratch[WAVE_SCRATCH], expected, largest = 0;
  int rows = 0, close = 0;
  while (scanf("%f %f %f", &y[0], &y[1], &expected) == 3) {
    const float error = fabsf(wave_log_prob(y, scratch) - expected);
    largest = fmaxf(largest, error);
    rows += 1;
    close += error < 1e-4f;
  }
  printf("C: %d densities, largest difference %.2g\n", rows, largest);
  return rows == 0 || close != rows;
}
