/* Signals become events for the loop, except in a crash, which restores the terminal from the handler. */
#include "signals.h"

#include <errno.h>
#include <signal.h>
#include <stdatomic.h>
#include <unistd.h>

#include "faultline/run.h"

#define SIGNAL_STACK_SIZE ((size_t)128 << 10)
/* How long jobs get to clean up after SIGTERM or SIGHUP. */
#define ENDING_SECONDS 10

static const int event_signals[] = {SIGWINCH, SIGINT, SIGQUIT, SIGTSTP, SIGCONT, SIGTERM, SIGHUP};
static const int fatal_signals[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGABRT, SIGTRAP, SIGXCPU, SIGALRM};

static struct {
	int wake_fd;
	int tty;
	const struct termios *modes;
	fl_span reset;
	atomic_bool armed;
	atomic_uint events;
	atomic_int ending;
	struct sigaction earlier[NSIG];
	void *stack;
} caught;

static unsigned event_of(int number)
{
	switch (number) {
	case SIGWINCH:
		return TERMINAL_RESIZED;
	case SIGINT:
	case SIGQUIT:
		return TERMINAL_INTERRUPTED;
	case SIGTSTP:
		return TERMINAL_SUSPENDED;
	case SIGCONT:
		return TERMINAL_CONTINUED;
	default:
		return TERMINAL_ENDING;
	}
}

static void on_event(int number)
{
	int saved = errno;
	if (event_of(number) == TERMINAL_ENDING && !atomic_exchange(&caught.ending, number))
		alarm(ENDING_SECONDS);
	caught.events |= event_of(number);
	(void)!write(caught.wake_fd, "", 1);
	errno = saved;
}

static void on_fatal(int number)
{
	if (atomic_exchange(&caught.armed, false)) {
		(void)!write(STDOUT_FILENO, caught.reset.data, caught.reset.size);
		tcsetattr(caught.tty, TCSANOW, caught.modes);
	}
	fl_run_signal_all(SIGKILL);
	if (number == SIGALRM && caught.ending)
		number = caught.ending;
	sigaction(number, &caught.earlier[number], NULL);
	(void)raise(number);
}

/* Gives this thread a stack for handlers, unless it has one. Returns what to pass to drop_signal_stack. */
static void *add_signal_stack(void)
{
	stack_t stack;
	if (sigaltstack(NULL, &stack) != 0 || !(stack.ss_flags & SS_DISABLE))
		return NULL;
	stack = (stack_t){.ss_sp = fl_realloc(NULL, 1, SIGNAL_STACK_SIZE), .ss_size = SIGNAL_STACK_SIZE};
	sigaltstack(&stack, NULL);
	return stack.ss_sp;
}

static void drop_signal_stack(void *stack)
{
	if (stack)
		sigaltstack(&(stack_t){.ss_flags = SS_DISABLE}, NULL);
	free(stack);
}

void signals_catch(int wake_fd, int tty, const struct termios *modes, fl_span reset)
{
	caught.wake_fd = wake_fd;
	caught.tty = tty;
	caught.modes = modes;
	caught.reset = reset;
	caught.stack = add_signal_stack();
	for (size_t i = 0; i < FL_COUNT(event_signals); i++) {
		int number = event_signals[i];
		sigaction(number, NULL, &caught.earlier[number]);
		if (caught.earlier[number].sa_handler != SIG_IGN)
			sigaction(number, &(struct sigaction){.sa_handler = on_event}, NULL);
	}
	for (size_t i = 0; i < FL_COUNT(fatal_signals); i++) {
		struct sigaction action = {.sa_handler = on_fatal, .sa_flags = SA_ONSTACK};
		sigaction(fatal_signals[i], &action, &caught.earlier[fatal_signals[i]]);
	}
}

void terminal_release_signals(void)
{
	alarm(0);
	for (size_t i = 0; i < FL_COUNT(event_signals); i++)
		sigaction(event_signals[i], &caught.earlier[event_signals[i]], NULL);
	for (size_t i = 0; i < FL_COUNT(fatal_signals); i++)
		sigaction(fatal_signals[i], &caught.earlier[fatal_signals[i]], NULL);
	drop_signal_stack(FL_TAKE(caught.stack));
	if (caught.ending) {
		sigaction(caught.ending, &(struct sigaction){.sa_handler = SIG_DFL}, NULL);
		(void)raise(caught.ending);
	}
}

void signals_arm(bool armed)
{
	caught.armed = armed;
}

int signals_ending(void)
{
	return caught.ending;
}

unsigned terminal_take_events(void)
{
	return atomic_exchange(&caught.events, 0);
}

void signals_forget_keyboard(void)
{
	caught.events &= ~(unsigned)(TERMINAL_INTERRUPTED | TERMINAL_SUSPENDED);
}

void signals_stop(void)
{
	struct sigaction ours;
	sigaction(SIGTSTP, &caught.earlier[SIGTSTP], &ours);
	kill(0, SIGTSTP);
	sigaction(SIGTSTP, &ours, NULL);
}

struct thread_start {
	void (*run)(void *);
	void *argument;
};

static void *run_thread(void *pointer)
{
	FL_AUTO_FREE struct thread_start *start = pointer;
	void *stack = add_signal_stack();
	start->run(start->argument);
	drop_signal_stack(stack);
	return NULL;
}

fl_error *terminal_start_thread(pthread_t *thread, void (*run)(void *), void *argument)
{
	struct thread_start *start = FL_NEW(struct thread_start);
	*start = (struct thread_start){run, argument};
	sigset_t blocked;
	sigset_t ours;
	sigemptyset(&blocked);
	for (size_t i = 0; i < FL_COUNT(event_signals); i++)
		sigaddset(&blocked, event_signals[i]);
	pthread_sigmask(SIG_BLOCK, &blocked, &ours);
	int failure = pthread_create(thread, NULL, run_thread, start);
	pthread_sigmask(SIG_SETMASK, &ours, NULL);
	if (!failure)
		return NULL;
	free(start);
	errno = failure;
	return fl_error_errno("cannot start a thread");
}
