/* The context of long work: progress, notes for the user, and cancelling. Thread-safe; a NULL task does nothing. */
#pragma once

#include "faultline/base/error.h"

typedef struct fl_task fl_task;

/* Who hears of a task. Calls come from the working threads, one at a time. Either function may be NULL. */
struct fl_task_listener {
	/* At most 10 a second while `what` stays the same. `total` is 0 when unknown. */
	void (*progress)(void *user, const char *what, uint64_t done, uint64_t total);
	void (*note)(void *user, const char *text);
	void *user;
};

/* `listener` is copied, and may be NULL. */
FL_NONNULL_RESULT fl_task *fl_task_new(const struct fl_task_listener *listener);
void fl_task_free(fl_task *task);
FL_DEFINE_AUTO(fl_task)

/* Safe in a signal handler. */
void fl_task_cancel(fl_task *task);
bool fl_task_cancelled(const fl_task *task);
/* FL_ECANCELLED once cancelled, else NULL: `FL_TRY(fl_task_check(task));`. */
FL_MUST_USE fl_error *fl_task_check(const fl_task *task);
/* A descriptor for poll, readable from the cancel on; -1 for a NULL task. */
int fl_task_cancel_fd(const fl_task *task);
/* Sleeps, unless or until it is cancelled. */
void fl_task_pause(const fl_task *task, double seconds);

/* `what` is a phrase such as "Running stage clean". Cheap enough to call for every block of input. */
void fl_task_progress(fl_task *task, const char *what, uint64_t done, uint64_t total);
/* Tells the user something that was assumed or left out. The same text is said only once. */
FL_PRINTF(2, 3) void fl_task_note(fl_task *task, const char *format, ...);

/* Seconds on a clock that never steps. */
double fl_clock(void);
/* Nanoseconds since 1970, on the clock that stamps files and logs. */
int64_t fl_now(void);
/* How many processors this process may use. */
size_t fl_processors(void);
/*
 * Calls `work` once for each index below `count`, starting them in order, on at most `threads` threads (0: one a
 * processor). `worker` is below the number of threads. After an error or a cancel no more are started.
 */
typedef fl_error *fl_work(void *user, size_t index, size_t worker);
FL_MUST_USE fl_error *fl_parallel(fl_task *task, size_t threads, size_t count, fl_work *work, void *user);
