/* Windows only find three rates for each block: core cycles for a run of it, cycles for a
 * mispredict, and the share of its misses' time that is not hidden. Each is multiplied by an exact
 * count, so it matters little how often the sample happened to meet the block. */
#include "run/estimate.h"

#include "base/util.h"
#include "run/outliers.h"

#include <math.h>

enum {
  FEWEST_WINDOWS = 256,
  USUAL_MOST_WINDOWS = 512,
  INSTRUCTIONS_FOR_A_WINDOW = 1000000, /* a longer run can afford more */
};

static const double small_error = 0.0003;
static const double tolerable_error = 0.005; /* once the usual number of windows is reached */
/* How far off the rates of code that no window met are taken to be, if one window gave them. */
static const double unmet_error = 0.5;

/* Cycles in windows, and the counts that they are rates of. */
struct tally {
  struct profile_cycles cycles;
  struct profile_cycles counts;
};

struct met_block {
  struct tally tally;
  struct profile_cycles *cycles; /* by instruction */
  bool is_met;                   /* by a window */
};

struct estimator {
  const struct window_source *source;
  struct met_block *met; /* by block */
  uint64_t instructions;
  struct window_groups groups;
  uint32_t usual_count; /* of the windows that were timed, as is the next */
  uint32_t outlier_count;
  struct tally all;
  /* Code that was new to a window stands for code that none met. Later windows weigh more. */
  struct tally new_code;
  uint32_t windows_with_new_code;
  double weights; /* these two are over usual windows, of which later ones weigh more */
  double squared_surprises;
  double outlier_variance;
};

static void add(struct profile_cycles *sum, struct profile_cycles more, double weight) {
  sum->core += more.core * weight;
  sum->mispredicts += more.mispredicts * weight;
  sum->cache += more.cache * weight;
}

static double rate(double cycles, double count, double otherwise) {
  return count > 0 ? cycles / count : otherwise;
}

static struct profile_cycles rates_of(const struct tally *tally, struct profile_cycles otherwise) {
  return (struct profile_cycles){
      rate(tally->cycles.core, tally->counts.core, otherwise.core),
      rate(tally->cycles.mispredicts, tally->counts.mispredicts, otherwise.mispredicts),
      rate(tally->cycles.cache, tally->counts.cache, otherwise.cache),
  };
}

static struct profile_cycles predict(const struct estimator *estimator, uint32_t block,
                                     struct profile_cycles counts) {
  const struct sim_machine *machine = model_machine(estimator->source->cpu);
  struct profile_cycles unhidden = {1.0 / machine->dispatch_width, machine->mispredict_penalty, 1};
  struct profile_cycles rates = rates_of(&estimator->all, unhidden);
  if (estimator->met[block].is_met) {
    rates = rates_of(&estimator->met[block].tally, rates);
  } else {
    rates = rates_of(&estimator->new_code, rates);
  }
  return (struct profile_cycles){rates.core * counts.core, rates.mispredicts * counts.mispredicts,
                                 rates.cache * counts.cache};
}

static struct profile_cycles counts_of_visit(const struct estimator *estimator,
                                             const struct window_visit *visit) {
  double length = estimator->source->blocks[visit->block].instruction_count;
  return (struct profile_cycles){length * visit->runs, visit->is_mispredicted, visit->miss_weight};
}

static struct profile_cycles cycles_of_visit(const struct estimator *estimator,
                                             const struct timed_window *window,
                                             const struct window_visit *visit) {
  struct profile_cycles sum = {0};
  for (unsigned i = 0; i < estimator->source->blocks[visit->block].instruction_count; i++) {
    add(&sum, window->cycles[visit->first_step + i], 1);
  }
  return sum;
}

static void add_to_tally(struct tally *tally, const struct tally *more, double weight) {
  add(&tally->cycles, more->cycles, weight);
  add(&tally->counts, more->counts, weight);
}

static struct tally tally_of_visit(const struct estimator *estimator,
                                   const struct timed_window *window,
                                   const struct window_visit *visit) {
  return (struct tally){cycles_of_visit(estimator, window, visit),
                        counts_of_visit(estimator, visit)};
}

/* How far it is from what the windows before it foretold. */
static double find_surprise(const struct estimator *estimator, const struct timed_window *window) {
  double surprise = 0;
  for (uint32_t i = 0; i < window->visit_count; i++) {
    const struct window_visit *visit = &window->visits[i];
    struct tally found = tally_of_visit(estimator, window, visit);
    surprise += profile_total(found.cycles);
    surprise -= profile_total(predict(estimator, visit->block, found.counts));
  }
  return surprise;
}

static void tally_new_code(struct estimator *estimator, const struct timed_window *window,
                           double weight) {
  bool has_new_code = false;
  for (uint32_t i = 0; i < window->visit_count; i++) {
    if (!estimator->met[window->visits[i].block].is_met) {
      struct tally found = tally_of_visit(estimator, window, &window->visits[i]);
      add_to_tally(&estimator->new_code, &found, weight);
      has_new_code = true;
    }
  }
  estimator->windows_with_new_code += has_new_code;
}

static void tally_blocks(struct estimator *estimator, const struct timed_window *window,
                         double weight) {
  for (uint32_t i = 0; i < window->visit_count; i++) {
    const struct window_visit *visit = &window->visits[i];
    struct met_block *met = &estimator->met[visit->block];
    met->is_met = true;
    for (unsigned j = 0; j < estimator->source->blocks[visit->block].instruction_count; j++) {
      add(&met->cycles[j], window->cycles[visit->first_step + j], weight);
    }
    struct tally found = tally_of_visit(estimator, window, visit);
    add_to_tally(&met->tally, &found, weight);
    add_to_tally(&estimator->all, &found, weight);
  }
}

static double error_of_rates(const struct estimator *estimator) {
  double variance = rate(estimator->squared_surprises, estimator->weights, 0);
  return rate(sqrt(variance * estimator->usual_count + estimator->outlier_variance),
              profile_total(estimator->all.cycles), 0);
}

/* As the windows shared them. Without their word, a mispredict is the last instruction's, and the
 * rest is even. They replace the windows' own. */
static const struct profile_cycles *share_out(const struct estimator *estimator, uint32_t block,
                                              struct profile_cycles total) {
  unsigned length = estimator->source->blocks[block].instruction_count;
  const struct met_block *met = &estimator->met[block];
  struct profile_cycles *cycles = met->cycles;
  for (unsigned i = 0; i < length; i++) {
    struct profile_cycles shares = {1.0 / length, i + 1 == length, 1.0 / length};
    if (met->is_met) {
      shares = rates_of(&(struct tally){met->cycles[i], met->tally.cycles}, shares);
    }
    cycles[i] =
        (struct profile_cycles){total.core * shares.core, total.mispredicts * shares.mispredicts,
                                total.cache * shares.cache};
  }
  return cycles;
}

static bool take_part_of_whole(void *context, const struct timed_window *window) {
  tally_blocks(context, window, 1);
  return true;
}

static bool take_usual(void *context, const struct timed_window *window) {
  struct estimator *estimator = context;
  double surprise = find_surprise(estimator, window);
  double lateness = estimator->usual_count++;
  estimator->weights += lateness;
  estimator->squared_surprises += lateness * surprise * surprise;
  tally_new_code(estimator, window, lateness * lateness);
  tally_blocks(estimator, window, 1);
  uint64_t usual_most =
      MAX(estimator->instructions / INSTRUCTIONS_FOR_A_WINDOW, USUAL_MOST_WINDOWS);
  double wanted_error = estimator->usual_count < usual_most ? small_error : tolerable_error;
  return estimator->usual_count < FEWEST_WINDOWS || error_of_rates(estimator) >= wanted_error;
}

/* All of these are timed, so each weighs as much as the share of the usual ones that were. */
static bool take_outlier(void *context, const struct timed_window *window) {
  struct estimator *estimator = context;
  double weight = (double)estimator->usual_count / estimator->groups.usual.count;
  double surprise = weight * find_surprise(estimator, window);
  double progress = (double)++estimator->outlier_count / estimator->groups.outliers.count;
  double lateness = progress * estimator->usual_count;
  estimator->outlier_variance += surprise * surprise;
  tally_new_code(estimator, window, weight * lateness * lateness);
  tally_blocks(estimator, window, weight);
  return true;
}

static bool time_windows(struct estimator *estimator, struct arena *arena,
                         struct model_request request, bool is_whole) {
  const struct window_source *source = estimator->source;
  if (is_whole) {
    struct window_list all = {source->sample->windows, source->sample->window_count};
    return crew_time_windows(source, request, all, take_part_of_whole, estimator);
  }
  estimator->groups = outliers_set_aside(arena, source);
  return crew_time_windows(source, request, estimator->groups.usual, take_usual, estimator) &&
         crew_time_windows(source, request, estimator->groups.outliers, take_outlier, estimator);
}

void estimate_cycles(struct arena *arena, const struct window_source *source,
                     struct model_request request, bool is_whole, struct replay_block *blocks,
                     struct replay_result *result) {
  struct estimator estimator = {
      .source = source,
      .met = ARENA_ARRAY(arena, struct met_block, result->block_count),
      .instructions = result->instructions,
  };
  for (uint32_t i = 0; i < result->block_count; i++) {
    unsigned length = source->blocks[i].count > 0 ? source->blocks[i].instruction_count : 0;
    estimator.met[i].cycles = ARENA_ARRAY(arena, struct profile_cycles, length);
  }
  if (!time_windows(&estimator, arena, request, is_whole)) {
    longjmp(*arena->out_of_memory, 1);
  }
  double unmet_cycles = 0;
  for (uint32_t i = 0; i < result->block_count; i++) {
    const struct counted_block *block = &source->blocks[i];
    if (block->count == 0) {
      continue;
    }
    struct profile_cycles counts = {(double)block->count * block->instruction_count,
                                    (double)block->mispredicts, (double)block->miss_weight};
    struct profile_cycles total =
        is_whole ? estimator.met[i].tally.cycles : predict(&estimator, i, counts);
    blocks[i].cycles = share_out(&estimator, i, total);
    add(&result->cycles, total, 1);
    unmet_cycles += estimator.met[i].is_met ? 0 : profile_total(total);
  }
  double unmet = unmet_error * rate(unmet_cycles, profile_total(result->cycles), 0);
  unmet /= sqrt(1 + estimator.windows_with_new_code / 2.0); /* the later half has the weight */
  double sampled = error_of_rates(&estimator);
  result->sampling_error = is_whole ? 0 : sqrt(sampled * sampled + unmet * unmet);
}
