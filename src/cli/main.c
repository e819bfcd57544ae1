/* The program: parses the command line, then opens the workbench or prints the answer. */
#include <errno.h>
#include <fcntl.h>
#include <locale.h>
#include <signal.h>
#include <unistd.h>

#include "console.h"
#include "faultline/run.h"
#include "faultline/workbench.h"

enum { EXIT_TROUBLE = 2 };

static fl_task *_Atomic interruptible;
static volatile sig_atomic_t caught;

static void die_of(int number)
{
	signal(number, SIG_DFL);
	raise(number);
}

/* The first signal cancels, which ends children and removes temporary files; a second does not wait for that. */
static void on_signal(int number)
{
	if (caught || !interruptible) {
		fl_run_signal_all(SIGKILL);
		die_of(number);
	}
	caught = number;
	fl_task_cancel(interruptible);
}

static void cancel_on_signals(fl_task *task)
{
	static const int signals[] = {SIGINT, SIGTERM, SIGHUP};
	interruptible = task;
	for (size_t i = 0; i < FL_COUNT(signals); i++) {
		struct sigaction old;
		sigaction(signals[i], NULL, &old);
		if (signals[i] != SIGHUP || old.sa_handler != SIG_IGN) /* nohup */
			sigaction(signals[i], &(struct sigaction){.sa_handler = on_signal, .sa_flags = SA_RESTART}, NULL);
	}
}

static fl_error *print_answer(fl_call *call, fl_case *c)
{
	struct console console = {0};
	bool streams_to_terminal = call->verb == &fl_logs_verb && isatty(STDOUT_FILENO);
	FL_AUTO(fl_task) *task = console_task(&console, !streams_to_terminal);
	cancel_on_signals(task);
	FL_AUTO(fl_error) *error = fl_call_run(call, c, task, stdout);
	interruptible = NULL;
	console_clear_progress(&console);
	if (error && error->code != FL_ECANCELLED)
		return FL_TAKE(error);

	FL_AUTO(fl_evidence) *answer = fl_case_get(c, call->verb->shows);
	if (answer && !call->answered && !(error && fl_evidence_restored(answer)))
		fl_call_answer(call, fl_evidence_data(answer));
	if ((fflush(stdout) != 0 || ferror(stdout)) && errno != EPIPE)
		return fl_error_errno("cannot write the answer");
	return NULL;
}

static bool wants_workbench(const fl_call *call)
{
	bool asked = fl_call_has(call, "interactive") || call->verb == &fl_open_verb;
	return asked && !call->json && fl_workbench_possible();
}

/* For the shells' completion scripts: one candidate a line, and status 0 if file names fit too. */
static int complete(const char *const *words)
{
	FL_SCOPED(fl_strings) candidates = {0};
	bool files_fit = fl_verb_complete(words, &candidates);
	FL_EACH (candidate, candidates)
		puts(*candidate);
	return !files_fit;
}

static void print_help(const struct fl_verb *verb)
{
	FL_SCOPED(fl_buf) help = {0};
	fl_verb_help(verb, &help);
	fputs(help.data, stdout);
}

static fl_error *run(const char *const *words, int *status)
{
	if (fl_str_equal(words[0], "--complete")) {
		*status = complete(words + 1);
		return NULL;
	}
	if (fl_str_equal(words[0], "help") && !fl_path_exists("help")) {
		print_help(fl_verb_find(words[1]));
		return NULL;
	}
	FL_AUTO(fl_call) *call = NULL;
	FL_TRY(fl_call_parse(&call, words));
	if (fl_call_has(call, "help")) {
		print_help(call->verb == &fl_open_verb ? fl_verb_find(words[0]) : call->verb);
		return NULL;
	}
	if (fl_call_has(call, "version")) {
		puts("faultline " FL_VERSION);
		return NULL;
	}

	FL_AUTO(fl_project) *project = NULL;
	FL_TRY(fl_project_open(&project, fl_call_value(call, "root")));
	FL_AUTO(fl_case) *c = fl_case_new(project);
	if (wants_workbench(call)) {
		fl_case_keep(c, NULL);
		return fl_workbench_run(c, FL_TAKE(call));
	}
	FL_TRY(print_answer(call, c));
	*status = call->status;
	return NULL;
}

/* A closed standard descriptor would be given to the first file that we open. */
static void fill_standard_descriptors(void)
{
	for (int fd = 0; fd <= STDERR_FILENO; fd++) {
		if (fcntl(fd, F_GETFD) < 0 && open("/dev/null", O_RDWR) < 0)
			return;
	}
}

int main(int argc, char **argv)
{
	fill_standard_descriptors();
	setlocale(LC_CTYPE, "");
	/* A reader that has gone, or a full quota, is an error from write, so that everything is still cleaned up. */
	signal(SIGPIPE, SIG_IGN);
	signal(SIGXFSZ, SIG_IGN);
	signal(SIGCHLD, SIG_DFL);

	int status = 0;
	FL_AUTO(fl_error) *error = run((const char *const *)argv + (argc > 0), &status);
	if (error)
		console_say(error->message);
	if (caught)
		die_of(caught);
	return error ? EXIT_TROUBLE : status;
}
