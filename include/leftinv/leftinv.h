/* Saved models from C, and from any language that can call it. Link to the shared library
   libleftinv. docs/c-interface.md has examples.

   An array holds one sample after another. `context` has `context_rows` rows, which is 1 or `rows`;
   without a context give NULL and 0. A function that returns int gives 0, or 1 after a failure that
   leftinv_error() describes. Any number of threads may use a model, unless one of them fits it. */
#ifndef LEFTINV_H
#define LEFTINV_H

#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct leftinv_model leftinv_model; /* NOLINT(modernize-use-using) */

/* The message of this thread's last failure. */
const char* leftinv_error(void);

/* `bits` is 32 or 64, the precision in which the model computes. Returns NULL after a failure. */
leftinv_model* leftinv_load(const char* path, int bits);
void leftinv_free(leftinv_model* model);

/* The numbers of one sample. These give -1 for NULL. */
int64_t leftinv_inputs(const leftinv_model* model);
int64_t leftinv_outputs(const leftinv_model* model);
int64_t leftinv_context_size(const leftinv_model* model);

/* The table of layers and facts; and "proved", "refuted" or "unknown", as the file records it.
   The texts last as long as the model. These give NULL for NULL. */
const char* leftinv_description(const leftinv_model* model);
const char* leftinv_injectivity(const leftinv_model* model);
const char* leftinv_surjectivity(const leftinv_model* model);

int leftinv_forward(const leftinv_model* model, int64_t rows, const double* x,
                    const double* context, int64_t context_rows, double* y);
int leftinv_inverse(const leftinv_model* model, int64_t rows, const double* y,
                    const double* context, int64_t context_rows, double* x);
int leftinv_log_det(const leftinv_model* model, int64_t rows, const double* x,
                    const double* context, int64_t context_rows, double* log_det);
int leftinv_log_prob(const leftinv_model* model, int64_t rows, const double* y,
                     const double* context, int64_t context_rows, double* log_prob);
/* The gradient of log_prob at each y. */
int leftinv_score(const leftinv_model* model, int64_t rows, const double* y, const double* context,
                  int64_t context_rows, double* gradient);
int leftinv_sample(const leftinv_model* model, int64_t rows, uint64_t seed, const double* context,
                   int64_t context_rows, double* y);

/* `loss` is "likelihood" or "reconstruction" of outputs, or "squared_error" of inputs against
   `targets`, which is otherwise NULL. */
int leftinv_fit(leftinv_model* model, const char* loss, int64_t rows, const double* data,
                const double* targets, const double* context, int64_t context_rows, int steps,
                int batch, double learning_rate, uint64_t seed);

int leftinv_save(const leftinv_model* model, const char* path);
int leftinv_emit_c(const leftinv_model* model, const char* name, const char* path);

#ifdef __cplusplus
}
#endif

#endif
