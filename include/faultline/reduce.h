/* Delta debugging: the few parts of a list, or the few bytes of an input, that a failure needs. */
#pragma once

#include "faultline/base.h"

/*
 * Says whether the failure is there with only the parts for which keep[i] is true. With several jobs it is called from
 * that many threads at once, each with its own `worker`, counted from 0.
 */
typedef fl_error *fl_parts_test(void *user, const bool *keep, size_t worker, bool *fails);

/*
 * Clears entries of keep[0..count), which must fail as given, until no single one more can go. Finding k parts of n
 * takes about k log2(n) tests, and no set is tested twice. For a steady test the answer does not depend on `jobs`.
 * After an error or a cancel, `keep` is the smallest set that was seen to fail.
 */
FL_MUST_USE fl_error *fl_minimise(fl_task *task, bool *keep, size_t count, size_t jobs, fl_parts_test *test,
                                  void *user);
