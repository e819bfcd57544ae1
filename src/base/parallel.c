/* Numbered pieces of work on several threads. */
#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <unistd.h>

#include "faultline/base/task.h"

struct pool {
	fl_task *task;
	fl_work *work;
	void *user;
	size_t count;
	atomic_size_t next_index;
	atomic_size_t next_worker;
	fl_error *_Atomic first_error;
};

size_t fl_processors(void)
{
#ifdef CPU_COUNT
	cpu_set_t allowed;
	if (sched_getaffinity(0, sizeof allowed, &allowed) == 0)
		return (size_t)CPU_COUNT(&allowed);
#endif
	long online = sysconf(_SC_NPROCESSORS_ONLN);
	return online > 0 ? (size_t)online : 1;
}

static void *work_until_done(void *argument)
{
	struct pool *pool = argument;
	size_t worker = pool->next_worker++;
	for (size_t index; !pool->first_error && (index = pool->next_index++) < pool->count;) {
		fl_error *error = fl_task_check(pool->task);
		if (!error)
			error = pool->work(pool->user, index, worker);
		if (error && !atomic_compare_exchange_strong(&pool->first_error, &(fl_error *){NULL}, error))
			fl_error_free(error);
	}
	return NULL;
}

fl_error *fl_parallel(fl_task *task, size_t threads, size_t count, fl_work *work, void *user)
{
	struct pool pool = {.task = task, .work = work, .user = user, .count = count};
	size_t wanted = threads ? threads : fl_processors();
	wanted = FL_MIN(wanted, count);
	FL_AUTO_FREE pthread_t *helpers = fl_alloc(wanted, sizeof *helpers);
	size_t started = 0;
	while (started + 1 < wanted && pthread_create(&helpers[started], NULL, work_until_done, &pool) == 0)
		started++;
	work_until_done(&pool);
	while (started)
		pthread_join(helpers[--started], NULL);
	return pool.first_error;
}
