/* Running a command through a scheduler: a script in the shared folder runs it and writes down how it ended. */
#include "faultline/launcher.h"

#include <fcntl.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/stat.h>
#include <unistd.h>

#define ATTEMPTS 3
#define RETRY_SECONDS 0.25
#define VISIBILITY_SECONDS 10 /* how long a network file system may take to show a new file */
#define TIMEOUT_STATUS 124

struct fl_launcher {
	fl_strings words;
	fl_scratch folder;
	atomic_size_t jobs;
};

static fl_error *split_line(const char *line, fl_strings *words)
{
	if (!fl_shell_split(line, words) || !words->count)
		return fl_error_new(FL_EUSAGE, "--launcher needs a command, such as 'srun -p short' or 'parallel -S host'");
	return NULL;
}

static fl_error *make_shared_folder(const char *shared, char **out)
{
	FL_TRY(fl_folder_make(shared));
	FL_AUTO_FREE char *path = fl_path_join(shared, "faultline-XXXXXX");
	if (!mkdtemp(path))
		return fl_error_errno("cannot make a folder in %s", shared);
	*out = fl_path_absolute(path);
	return NULL;
}

fl_error *fl_launcher_new(fl_launcher **out, const char *line, const char *shared)
{
	FL_AUTO(fl_launcher) *launcher = FL_NEW(fl_launcher);
	if (line)
		FL_TRY(split_line(line, &launcher->words));
	FL_TRY(shared ? make_shared_folder(shared, &launcher->folder.path) : fl_scratch_make(&launcher->folder));
	*out = FL_TAKE(launcher);
	return NULL;
}

void fl_launcher_free(fl_launcher *launcher)
{
	if (!launcher)
		return;
	fl_strings_free(&launcher->words);
	fl_scratch_free(&launcher->folder);
	free(launcher);
}

const char *fl_launcher_folder(const fl_launcher *launcher)
{
	return launcher->folder.path;
}

static void add_word(fl_buf *script, const char *before, const char *word)
{
	fl_buf_puts(script, before);
	fl_buf_add_quoted(script, word);
}

/* A node that lacks the folder or the program leaves no status: that says nothing of the code under test. */
static void add_preparations(fl_buf *script, const char *job, const struct fl_command *command)
{
	FL_AUTO_FREE char *folder = fl_path_absolute(command->folder ? command->folder : ".");
	add_word(script, "faultline_job=", job);
	add_word(script, "\ncd ", folder);
	fl_buf_puts(script, " || exit 1");
	for (const char *const *change = command->env; change && *change; change++)
		add_word(script, strchr(*change, '=') ? "\nexport " : "\nunset ", *change);
	add_word(script, "\nset -- ", command->argv[0]);
	for (const char *const *word = command->argv + 1; *word; word++)
		add_word(script, " ", *word);
	fl_buf_puts(script, "\ncommand -v \"$1\" >/dev/null || { printf '%s: not found\\n' \"$1\" >&2; exit 1; }\n");
}

/* timeout(1) gives the command a process group, even with no limit. A job that is cancelled or preempted leaves no
 * status. */
static void add_run(fl_buf *script, const struct fl_command *command)
{
	FL_AUTO_FREE char *input = fl_path_absolute(command->input_path ? command->input_path : "/dev/null");
	fl_buf_printf(script,
	              "command -v timeout >/dev/null || { echo 'timeout: not found' >&2; exit 1; }\n"
	              "trap 'kill -s KILL -- \"-$!\" \"$!\"; exit 1' HUP INT TERM\n"
	              "timeout -k 1 %ld.%03ld \"$@\"",
	              (long)command->time_limit, (long)(command->time_limit * 1000) % 1000);
	add_word(script, " <", input);
	fl_buf_printf(script, " >\"$faultline_job/output\" %s &\n",
	              command->merge_errors ? "2>&1" : "2>\"$faultline_job/errors\"");
	fl_buf_puts(
		script,
		"wait \"$!\"\n"
		"status=$?\n"
		"case $status in 137 | 143) sleep 1 ;; esac\n" /* the scheduler may have signalled the command before us */
		"echo \"$status\" >\"$faultline_job/status\" || exit 1\n"
		"kill -s KILL -- \"-$!\" 2>/dev/null\n"
		"exit 0\n");
}

static void add_file_part(int fd, off_t offset, size_t size, fl_buf *out)
{
	ssize_t got = pread(fd, fl_buf_reserve(out, size), size, offset);
	fl_buf_resize(out, out->size + (got > 0 ? (size_t)got : 0));
}

/* Keeps the start and the end of a long file, as fl_run does. True if the middle was dropped. */
static bool read_stream(const char *job, const char *name, size_t limit, fl_buf *out)
{
	FL_AUTO_FREE char *path = fl_path_join(job, name);
	struct stat status = {0};
	int fd = open(path, O_RDONLY | O_CLOEXEC);
	if (fd < 0)
		return false;
	bool clipped = fstat(fd, &status) == 0 && (size_t)status.st_size > limit;
	add_file_part(fd, 0, clipped ? limit / 2 : (size_t)status.st_size, out);
	if (clipped)
		add_file_part(fd, status.st_size - (off_t)(limit / 2), limit / 2, out);
	close(fd);
	return clipped;
}

static bool read_status(fl_task *task, const char *job, int *out)
{
	for (double deadline = fl_clock() + VISIBILITY_SECONDS; fl_clock() < deadline && !fl_task_cancelled(task);) {
		FL_SCOPED(fl_buf) text = {0};
		uint64_t status = 0;
		read_stream(job, "status", 16, &text);
		if (fl_span_to_u64(fl_span_trim(fl_buf_span(&text)), &status) && status <= UINT8_MAX) {
			*out = (int)status;
			return true;
		}
		fl_task_pause(task, RETRY_SECONDS);
	}
	return false;
}

static void read_outcome(const char *job, const struct fl_command *command, int status, fl_outcome *outcome)
{
	size_t limit = command->capture_limit ? command->capture_limit : FL_CAPTURE_LIMIT;
	fl_buf_resize(&outcome->output, 0);
	fl_buf_resize(&outcome->errors, 0);
	outcome->clipped = read_stream(job, "output", limit, &outcome->output);
	outcome->clipped |= read_stream(job, "errors", limit, &outcome->errors);
	outcome->timed_out = command->time_limit > 0 && outcome->seconds >= command->time_limit &&
	                     (status == TIMEOUT_STATUS || status == 128 + SIGKILL);
	outcome->status = outcome->timed_out ? 128 + SIGTERM : status;
	outcome->signal = outcome->status > 128 && outcome->status < 128 + NSIG ? outcome->status - 128 : 0;
}

static fl_error *launch(const fl_launcher *launcher, fl_task *task, const char *script, fl_outcome *outcome)
{
	FL_SCOPED(fl_strings) argv = {0};
	fl_strings_extend(&argv, fl_strings_argv(&launcher->words));
	fl_strings_add(&argv, "sh");
	if (fl_str_equal(fl_path_name(argv.items[0]), "parallel"))
		fl_strings_add(&argv, ":::");
	fl_strings_add(&argv, script);
	struct fl_command command = {.argv = fl_strings_argv(&argv), .merge_errors = true, .capture_limit = 4096};
	return fl_error_wrap(fl_run(task, &command, outcome), "--launcher");
}

/* Unless *ran is set, *outcome is the launcher's own. */
static fl_error *attempt(fl_launcher *launcher, fl_task *task, const struct fl_command *command, fl_outcome *outcome,
                         bool *ran)
{
	FL_SCOPED(fl_scratch) job = {fl_format("%s/job-%zu", launcher->folder.path, atomic_fetch_add(&launcher->jobs, 1))};
	FL_AUTO_FREE char *path = fl_path_join(job.path, "probe.sh");
	FL_SCOPED(fl_buf) script = {0};
	add_preparations(&script, job.path, command);
	add_run(&script, command);
	FL_TRY(fl_folder_make(job.path));
	FL_TRY(fl_file_write(path, fl_buf_span(&script)));
	FL_TRY(launch(launcher, task, path, outcome));
	int status = 0;
	bool disowned = fl_pattern_match(FL_PATTERN("\\*\\*\\* (?:STEP|JOB) .* CANCELLED|Job step aborted"),
	                                 fl_buf_span(&outcome->output), NULL, 0);
	outcome->status |= disowned; /* srun may exit with 0 though Slurm ended the job */
	*ran = outcome->status == 0 && read_status(task, job.path, &status);
	if (*ran)
		read_outcome(job.path, command, status, outcome);
	return fl_task_check(task);
}

fl_error *fl_launcher_run(fl_launcher *launcher, fl_task *task, const struct fl_command *command, fl_outcome *outcome)
{
	if (!launcher->words.count)
		return fl_run(task, command, outcome);
	const char *name = launcher->words.items[0];
	for (int tries = 1;; tries++) {
		bool ran = false;
		FL_TRY(attempt(launcher, task, command, outcome, &ran));
		if (ran)
			return NULL;
		/* One that reports success without a result, such as sbatch, would only queue the job again. */
		if (tries == ATTEMPTS || outcome->status == 0)
			break;
		fl_task_note(task, "%s failed to run a probe, which is tried again", name);
		fl_task_pause(task, RETRY_SECONDS * tries);
	}
	fl_span said = fl_span_trim(fl_buf_span(&outcome->output));
	return fl_error_new(FL_ESYSTEM,
	                    "the launcher %s did not run the probe (exit status %d)%s%.*s; it must wait for its "
	                    "job, on a machine that sees %s",
	                    name, outcome->status, said.size ? ": " : "", FL_SPAN_ARG(said), launcher->folder.path);
}
