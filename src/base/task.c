/* Progress, notes and cancelling. */
#include "faultline/base/task.h"

#include <fcntl.h>
#include <math.h>
#include <poll.h>
#include <pthread.h>
#include <stdatomic.h>
#include <time.h>
#include <unistd.h>

#include "faultline/base/names.h"

static const double PROGRESS_INTERVAL = 0.1;

struct fl_task {
	struct fl_task_listener listener;
	atomic_bool cancelled;
	int cancel_pipe[2];
	pthread_mutex_t lock; /* guards what follows, and the listener's calls */
	fl_names notes;
	uint64_t last_phrase;
	double last_progress;
};

fl_task *fl_task_new(const struct fl_task_listener *listener)
{
	fl_task *task = FL_NEW(fl_task);
	if (listener)
		task->listener = *listener;
	if (pipe2(task->cancel_pipe, O_CLOEXEC | O_NONBLOCK) != 0)
		task->cancel_pipe[0] = task->cancel_pipe[1] = -1;
	pthread_mutex_init(&task->lock, NULL);
	return task;
}

void fl_task_free(fl_task *task)
{
	if (!task)
		return;
	close(task->cancel_pipe[0]);
	close(task->cancel_pipe[1]);
	pthread_mutex_destroy(&task->lock);
	fl_names_free(&task->notes);
	free(task);
}

void fl_task_cancel(fl_task *task)
{
	if (task && !atomic_exchange(&task->cancelled, true)) {
		FL_UNUSED ssize_t written = write(task->cancel_pipe[1], "", 1);
	}
}

bool fl_task_cancelled(const fl_task *task)
{
	return task && task->cancelled;
}

fl_error *fl_task_check(const fl_task *task)
{
	return fl_task_cancelled(task) ? fl_error_new(FL_ECANCELLED, "cancelled") : NULL;
}

int fl_task_cancel_fd(const fl_task *task)
{
	return task ? task->cancel_pipe[0] : -1;
}

void fl_task_pause(const fl_task *task, double seconds)
{
	if (seconds > 0)
		poll(&(struct pollfd){.fd = fl_task_cancel_fd(task), .events = POLLIN}, 1, (int)ceil(1000 * seconds));
}

void fl_task_progress(fl_task *task, const char *what, uint64_t done, uint64_t total)
{
	if (!task || !task->listener.progress)
		return;
	uint64_t phrase = fl_hash(fl_span_of(what), 0);
	double now = fl_clock();
	pthread_mutex_lock(&task->lock);
	if (phrase != task->last_phrase || now - task->last_progress >= PROGRESS_INTERVAL) {
		task->last_phrase = phrase;
		task->last_progress = now;
		task->listener.progress(task->listener.user, what, done, total);
	}
	pthread_mutex_unlock(&task->lock);
}

void fl_task_note(fl_task *task, const char *format, ...)
{
	if (!task || !task->listener.note)
		return;
	FL_SCOPED(fl_buf) text = {0};
	va_list arguments;
	va_start(arguments, format);
	fl_buf_vprintf(&text, format, arguments);
	va_end(arguments);

	pthread_mutex_lock(&task->lock);
	size_t said = task->notes.count;
	if (fl_names_add(&task->notes, fl_buf_span(&text)) == said)
		task->listener.note(task->listener.user, text.data);
	pthread_mutex_unlock(&task->lock);
}

double fl_clock(void)
{
	struct timespec now;
	clock_gettime(CLOCK_MONOTONIC, &now);
	return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

int64_t fl_now(void)
{
	struct timespec now;
	clock_gettime(CLOCK_REALTIME, &now);
	return (int64_t)now.tv_sec * 1000000000 + now.tv_nsec;
}
