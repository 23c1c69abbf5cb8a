/* Saved models from C, and from any language that can call it. Link to the shared library
   libleftinv. docs/c-interface.md has examples.

   An array holds one sample after another. `context` has `context_rows` rows, which is 1 or `rows`;
   without a context give NULL and 0. A function that returns int gives 0, or 1 after a failure that
   leftinv_error() describes. Any number of threads may use a model, unless one of them changes it.
   To change one that is in use, change a copy. */
#ifndef LEFTINV_H
#define LEFTINV_H

#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* NOLINTBEGIN(modernize-use-using, readability-identifier-naming) */
typedef struct leftinv_model leftinv_model;

/* The message of this thread's last failure. */
const char* leftinv_error(void);

/* The long calls of this thread ask `wanted(user)` about 20 times a second, and fail once it gives
   1. NULL never stops them. The setting is returned as it was before. */
typedef struct leftinv_interrupt {
  int (*wanted)(void* user);
  void* user;
} leftinv_interrupt;
leftinv_interrupt leftinv_set_interrupt(leftinv_interrupt interrupt);

/* `bits` is 32 or 64, the precision in which the model computes. Returns NULL after a failure. */
leftinv_model* leftinv_load(const char* path, int bits);
/* The two share their numbers until either is changed. */
leftinv_model* leftinv_copy(const leftinv_model* model);
void leftinv_free(leftinv_model* model);

/* The numbers of one sample. These give -1 for NULL. */
int64_t leftinv_inputs(const leftinv_model* model);
int64_t leftinv_outputs(const leftinv_model* model);
int64_t leftinv_context_size(const leftinv_model* model);

/* The axes of one sample: 1 for a vector, 3 for an image and 2 to 4 for a field. These write
   their lengths and give their number, or -1 for NULL. */
int leftinv_input_shape(const leftinv_model* model, int64_t shape[4]);
int leftinv_output_shape(const leftinv_model* model, int64_t shape[4]);

/* The table of layers and facts; "proved", "refuted" or "unknown", as the file records it; and the
   C++ type, or "" if the file has none. The texts last as long as the model. These give NULL for
   NULL. */
const char* leftinv_description(const leftinv_model* model);
const char* leftinv_injectivity(const leftinv_model* model);
const char* leftinv_surjectivity(const leftinv_model* model);
const char* leftinv_cpp_type(const leftinv_model* model);
/* Replaces that last text, which is saved with the model and never checked. */
int leftinv_set_cpp_type(leftinv_model* model, const char* cpp_type);

/* A model's numbers are one array: its parameters, and then its buffers, which are never trained.
   The counts are -1 for NULL. set_numbers checks them all before it changes any. */
int64_t leftinv_number_count(const leftinv_model* model);
int64_t leftinv_parameter_count(const leftinv_model* model);
int leftinv_get_numbers(const leftinv_model* model, double* numbers);
int leftinv_set_numbers(leftinv_model* model, const double* numbers);

/* A block is a row-major matrix that starts at `offset` in that array. It may be empty. */
typedef struct leftinv_block {
  const char* name;
  int64_t offset, rows, columns;
} leftinv_block;
int64_t leftinv_block_count(const leftinv_model* model);
int leftinv_get_block(const leftinv_model* model, int64_t index, leftinv_block* block);

/* The names, which are those of blocks, last until this thread's next rounding. */
typedef struct leftinv_half_report {
  int64_t rounded_count;
  const char* const* rounded;
  int64_t kept_count; /* of the matrices that half precision cannot hold well */
  const char* const* kept;
  const char* const* reasons;
  int is_in_nats;                   /* the errors are those of log_prob, and not of the outputs */
  double mean_error, largest_error; /* NaN without rows */
} leftinv_half_report;

/* Rounds the weight matrices to half precision. The error is measured at `points`, which are
   outputs for a model with a density and otherwise inputs. `rows` may be 0, and `report` NULL. */
int leftinv_round_to_half(leftinv_model* model, int64_t rows, const double* points,
                          const double* context, int64_t context_rows, leftinv_half_report* report);
/* 1 if the model has log_prob, 0 if not, and -1 for NULL. */
int leftinv_has_density(const leftinv_model* model);

/* Probes are arrays that are saved with a model, to record what it must answer. They are dropped
   when its numbers change. What get_probe points to lasts until then, or until set_probes. */
typedef struct leftinv_probe {
  const char* name;
  int64_t rank;
  const int64_t* shape;
  const double* numbers;
} leftinv_probe;
int64_t leftinv_probe_count(const leftinv_model* model);
int leftinv_get_probe(const leftinv_model* model, int64_t index, leftinv_probe* probe);
int leftinv_set_probes(leftinv_model* model, int64_t count, const leftinv_probe* probes);

int leftinv_forward(const leftinv_model* model, int64_t rows, const double* x,
                    const double* context, int64_t context_rows, double* y);
int leftinv_inverse(const leftinv_model* model, int64_t rows, const double* y,
                    const double* context, int64_t context_rows, double* x);
int leftinv_log_det(const leftinv_model* model, int64_t rows, const double* x,
                    const double* context, int64_t context_rows, double* log_det);
int leftinv_log_prob(const leftinv_model* model, int64_t rows, const double* y,
                     const double* context, int64_t context_rows, double* log_prob);
/* ln of the probability of each row's integers, times the density of its other columns, for a model
   that was fitted with those integer columns. It is a mean over `points` points, such as 256. */
int leftinv_log_mass(const leftinv_model* model, int64_t rows, const double* y,
                     const double* context, int64_t context_rows, const int64_t* integer_columns,
                     int64_t integer_count, int points, uint64_t seed, double* log_mass);
int leftinv_sample(const leftinv_model* model, int64_t rows, uint64_t seed, const double* context,
                   int64_t context_rows, double* y);

/* Samples from the caller's noise. A row of it has `normal` standard normal numbers, and then
   `uniform` that are uniform on (0, 1). */
int leftinv_noise_sizes(const leftinv_model* model, int64_t* normal, int64_t* uniform);
int leftinv_from_noise(const leftinv_model* model, int64_t rows, const double* noise,
                       const double* context, int64_t context_rows, double* y);

/* The gradient of log_prob at each y; and that for its context, also where all rows share one. */
int leftinv_score(const leftinv_model* model, int64_t rows, const double* y, const double* context,
                  int64_t context_rows, double* gradient);
int leftinv_context_score(const leftinv_model* model, int64_t rows, const double* y,
                          const double* context, int64_t context_rows, double* gradient);

/* Each is NULL if it is not wanted. The first two get a row for each point. */
typedef struct leftinv_gradients {
  double* points;
  double* context;
  double* parameters;
} leftinv_gradients;

/* The gradients of the sum over all rows of cotangent . f(point), where f is the `function`
   "forward", "inverse", "log_det", "log_prob" or "from_noise". */
int leftinv_pull_back(const leftinv_model* model, const char* function, int64_t rows,
                      const double* points, const double* context, int64_t context_rows,
                      const double* cotangents, leftinv_gradients gradients);

/* `loss` is "likelihood" or "reconstruction" of outputs, or "squared_error" of inputs against
   `targets`, which is otherwise NULL. */
int leftinv_fit(leftinv_model* model, const char* loss, int64_t rows, const double* data,
                const double* targets, const double* context, int64_t context_rows, int steps,
                int batch, double learning_rate, uint64_t seed);

/* The rows of leftinv_fit. What is not needed is NULL or 0. */
typedef struct leftinv_data {
  int64_t rows;
  const double* data;
  const double* targets;
  const double* context;
  int64_t context_rows;
  const double* weights;
  int weights_are_signed;         /* then they may be negative */
  const int64_t* integer_columns; /* of the data: each step adds noise to them */
  int64_t integer_count;
} leftinv_data;

/* The arrays last until this thread's next fit. */
typedef struct leftinv_report {
  int64_t steps;
  const double* losses;
  int64_t validations;
  const double* validation_losses;
  int best_step;
  double best_validation_loss;
  int stopped_early;
  void* user; /* of the options */
} leftinv_report;

/* docs/training.md explains them. Start from leftinv_default_options. */
typedef struct leftinv_options {
  int steps;
  int batch;
  double learning_rate;
  int threads;
  uint64_t seed;
  const char* schedule; /* "cosine", "linear" or "constant" */
  int warmup;
  double weight_decay, clip, beta1, beta2, epsilon, validation;
  int validate_every;
  int patience;
  const char* const* frozen; /* NULL, or names that end with NULL */
  int recompute;
  const char* checkpoint; /* a path, or NULL */
  int checkpoint_every;
  int progress;
  int (*on_step)(const leftinv_report* report); /* NULL, or gives 1 to stop */
  void* user;
} leftinv_options;
leftinv_options leftinv_default_options(void);

/* leftinv_fit with every option. `held_out` and `report` may be NULL. After a failure or an
   interrupt the model has its last good parameters. */
int leftinv_train(leftinv_model* model, const char* loss, const leftinv_data* training,
                  const leftinv_data* held_out, const leftinv_options* options,
                  leftinv_report* report);

/* What a log-density is asked: its value at each row of x, and its gradient unless that is NULL. */
typedef struct leftinv_query {
  int64_t rows, size;
  const double* x;
  double* values;
  double* gradients;
  void* user;
} leftinv_query;

/* ln p up to a constant. The function gives 0, or 1 to end the call that asks it; NULL is the
   constant 0. It is called on the caller's thread, and only inside the box from `low` to `high`,
   each of which is `size` numbers or NULL. */
typedef struct leftinv_density {
  int64_t size;
  int (*function)(const leftinv_query* query);
  void* user;
  const double* low;
  const double* high;
} leftinv_density;

/* docs/inference.md explains what follows. Here a `context` is one row, or NULL. */

/* Trains a flow by reverse KL. */
int leftinv_fit_to_density(leftinv_model* model, const leftinv_density* target,
                           const double* context, const leftinv_options* options,
                           leftinv_report* report);

/* The caller sets each pointer to room for all the samples, or to NULL. The call sets the rest. */
typedef struct leftinv_weighted_samples {
  double* values;
  double* log_weights;
  double* weights;
  double log_evidence, standard_error, effective_size, pareto_k;
  int ok;
} leftinv_weighted_samples;
/* Unless `widen` is 0, a tenth of the samples come from wider latents. */
int leftinv_importance_sample(const leftinv_model* model, const leftinv_density* target,
                              const double* context, int samples, uint64_t seed, int widen,
                              leftinv_weighted_samples* result);

typedef struct leftinv_chain_options {
  int chains, draws, warmup, particles, most_thinning;
  uint64_t seed;
  const double* start;
  int64_t start_rows;
} leftinv_chain_options;
leftinv_chain_options leftinv_default_chain_options(void);

/* The caller sets each pointer to room for its numbers, or to NULL. The call sets the rest. */
typedef struct leftinv_chains {
  double* draws; /* chains times draws rows; row i is from chain i mod chains */
  double* r_hat; /* these three have a number for each coordinate */
  double* effective_size;
  double* tail_effective_size;
  int64_t transitions, divergences;
  double acceptance, jump_acceptance;
  int ok;
} leftinv_chains;

/* Hamiltonian Monte Carlo on the target, times the prior unless that is NULL. */
int leftinv_sample_chains(const leftinv_density* target, const leftinv_density* prior,
                          const leftinv_chain_options* options, leftinv_chains* chains);
/* The same in the latent space of a flow. */
int leftinv_sample_through_flow(const leftinv_model* flow, const leftinv_density* target,
                                const double* context, const leftinv_chain_options* options,
                                leftinv_chains* chains);
/* The posterior of a model's context, given independent observations of its output. */
int leftinv_sample_parameters(const leftinv_model* likelihood, int64_t rows, const double* observed,
                              const leftinv_density* prior, const leftinv_chain_options* options,
                              leftinv_chains* chains);
/* R-hat and effective sizes for the draws of `count` chains of any sampler. */
int leftinv_diagnose_chains(int64_t rows, int64_t size, const double* draws, int count,
                            leftinv_chains* chains);

int leftinv_save(const leftinv_model* model, const char* path);
int leftinv_emit_c(const leftinv_model* model, const char* name, const char* path);
/* NOLINTEND(modernize-use-using, readability-identifier-naming) */

#ifdef __cplusplus
}
#endif

#endif
