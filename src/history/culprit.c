/* What is said of a culprit: its diff, doubts about it, and where its lines are in the user's files today. */
#include "bisector.h"

#define DIFF_KEPT ((size_t)256 << 10)
#define FILE_LIMIT ((size_t)16 << 20)
#define LINES_KEPT 200
#define SHORTEST_TELLING_LINE 4
#define WHOLE_COMMIT_STRENGTH 0.6

/* Follows a unified diff. */
struct reader {
	fl_bisector *bisector;
	const char *file;
	fl_buf today; /* the user's version of it */
	uint32_t line;
	bool after_removal;
	struct fl_clue clue;
};

/* The number of the line with this text that is nearest to where it was, or 0. */
static uint32_t find_line(fl_span text, fl_span wanted, uint32_t was)
{
	uint32_t found = 0, number = 1;
	for (fl_span line; fl_span_next_line(&text, &line); number++)
		if (fl_span_equal(fl_span_trim(line), wanted) && (!found || labs((long)number - was) < labs((long)found - was)))
			found = number;
	return found;
}

static void add_line(struct reader *reader, fl_span text)
{
	fl_clues *lines = &reader->bisector->record->lines;
	text = fl_span_trim(text);
	if (text.size < SHORTEST_TELLING_LINE || lines->all.count >= LINES_KEPT)
		return;
	reader->clue.file = reader->file;
	reader->clue.line = find_line(fl_buf_span(&reader->today), text, reader->line);
	if (reader->clue.line)
		fl_clues_add(lines, reader->clue);
}

static void start_file(struct reader *reader, const char *path)
{
	FL_AUTO_FREE char *users = fl_path_join(reader->bisector->repo->top, path);
	reader->file = fl_project_path(reader->bisector, path);
	fl_buf_resize(&reader->today, 0);
	if (fl_path_is_file(users))
		fl_error_free(fl_file_read(users, FILE_LIMIT, &reader->today));
}

/* Added lines count, and where lines were only removed, the one that follows. */
static void read_diff_line(struct reader *reader, fl_span line)
{
	fl_span found[2];
	uint64_t number = 0;
	FL_AUTO_FREE char *path = fl_diff_new_path(line);
	if (path) {
		start_file(reader, path);
		reader->line = 0;
	} else if (fl_pattern_match(FL_PATTERN("^@@ -\\S+ \\+(\\d+)"), line, found, 2) &&
	           fl_span_to_u64(found[1], &number)) {
		reader->line = (uint32_t)number;
	} else if (reader->line && (fl_span_starts(line, "+") || fl_span_starts(line, " "))) {
		if (fl_span_starts(line, "+") || reader->after_removal)
			add_line(reader, fl_span_from(line, 1));
		reader->line++;
	}
	reader->after_removal = fl_span_starts(line, "-");
}

static void find_lines(fl_bisector *bisector, fl_span diff, double strength)
{
	const fl_bisection *record = bisector->record;
	FL_AUTO_FREE char *reason =
		record->is_uncommitted
			? fl_strdup("in an uncommitted hunk that the failure needs")
			: fl_format("%s %.7s, the first %s commit", record->hunks.count ? "in a needed hunk of" : "changed by",
	                    record->candidates.items[0].commit.id.hex, record->settings.fixed ? "good" : "bad");
	struct reader reader = {.bisector = bisector,
	                        .clue = {.technique = FL_BY_BISECTION, .strength = strength, .reason = reason}};
	for (fl_span line; fl_span_next_line(&diff, &line);)
		read_diff_line(&reader, line);
	fl_buf_free(&reader.today);
}

static void remark_on(fl_bisection *record, const char *commit, const fl_tree_changes *changes)
{
	size_t submodules = 0;
	FL_EACH (change, changes->all)
		submodules += change->new_mode == FL_MODE_SUBMODULE;
	if (submodules && submodules == changes->all.count)
		record->remark = fl_arena_format(&record->arena, "it only moves the submodule %s, to %.10s; bisect there next",
		                                 changes->all.items[0].path, changes->all.items[0].target.hex);
	FL_EACH (probe, record->probes)
		if (probe->unlike && fl_str_equal(probe->commit.id.hex, commit))
			record->remark =
				"it fails unlike the bad end, so it may be the start of another fault; --match skips such commits";
}

fl_error *fl_keep_diff(fl_bisector *bisector, const char *commit)
{
	FL_SCOPED(fl_buf) diff = {0};
	FL_TRY(fl_repo_diff(bisector->repo, commit, &diff));
	bisector->record->diff = fl_arena_copy(&bisector->record->arena, fl_buf_str(&diff), FL_MIN(diff.size, DIFF_KEPT));
	return NULL;
}

static fl_error *examine_commit(fl_bisector *bisector, const char *commit)
{
	fl_bisection *record = bisector->record;
	fl_repo *repo = bisector->repo;
	FL_SCOPED(fl_commit_facts) facts = {0};
	FL_SCOPED(fl_tree_changes) changes = {0};
	FL_TRY(repo->backend->describe(repo, commit, &facts));
	if (repo->shallow && !facts.parent.hex[0]) {
		fl_give_up(record,
		           "the change is in %.10s or before it, where this shallow clone ends; get the rest with "
		           "git fetch --unshallow",
		           commit);
		return NULL;
	}
	FL_TRY(repo->backend->changes(repo, facts.parent.hex, commit, &changes));
	remark_on(record, commit, &changes);
	return fl_keep_diff(bisector, commit);
}

fl_error *fl_examine_culprit(fl_bisector *bisector)
{
	fl_bisection *record = bisector->record;
	if (record->state == FL_BISECTION_FOUND && !record->is_uncommitted)
		FL_TRY(examine_commit(bisector, record->candidates.items[0].commit.id.hex));
	FL_EACH (hunk, record->hunks)
		find_lines(bisector, fl_span_of(hunk->diff), 1);
	if (record->diff && !record->hunks.count)
		find_lines(bisector, fl_span_of(record->diff), WHOLE_COMMIT_STRENGTH);
	return NULL;
}
