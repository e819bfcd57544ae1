/* Choosing parts of a unified diff, and applying it. */
#include "patch.h"

#include "faultline/checkout.h"
#include "faultline/project.h"

/* Takes the text up to the next line that starts with `marker`. In git's patches no line of content can. */
static bool take_part(fl_span *rest, const char *marker, fl_span *part)
{
	FL_AUTO_FREE char *needle = fl_format("\n%s", marker);
	size_t end = fl_span_find(*rest, needle);
	*part = fl_span_head(*rest, end == FL_NONE ? rest->size : end + 1);
	*rest = fl_span_from(*rest, part->size);
	return part->size > 0;
}

/* A file that is deleted, or only renamed, has no "+++" line with its name. */
static char *path_of(fl_span file)
{
	fl_span groups[2];
	char *path =
		fl_pattern_match(FL_PATTERN("(?m)^\\+\\+\\+ .*"), file, groups, 1) ? fl_diff_new_path(groups[0]) : NULL;
	if (path)
		return path;
	bool found = fl_pattern_match(FL_PATTERN("^diff --git .* \"?b/(.*?)\"?\\n"), file, groups, 2);
	return fl_span_dup(found ? groups[1] : FL_SPAN(""));
}

void patch_without_tests(fl_span patch, fl_buf *out)
{
	size_t before = out->size;
	for (fl_span rest = patch, file; take_part(&rest, "diff --git ", &file);) {
		FL_AUTO_FREE char *path = path_of(file);
		if (!fl_path_is_test(path))
			fl_buf_add(out, file);
	}
	if (out->size == before)
		fl_buf_add(out, patch);
}

static bool hunk_holds(const char *path, fl_span hunk, const char *place)
{
	fl_span named, range[3];
	uint32_t line;
	uint64_t first, count = 1;
	if (!fl_span_to_place(fl_span_of(place), &named, &line) ||
	    !fl_pattern_match(FL_PATTERN("^@@ \\S+ \\+(\\d+)(?:,(\\d+))?"), hunk, range, 3) ||
	    !fl_span_to_u64(range[1], &first))
		return false;
	fl_span_to_u64(range[2], &count);
	FL_AUTO_FREE char *tail = fl_format("/%.*s", FL_SPAN_ARG(named));
	return (fl_span_is(named, path) || fl_span_ends(fl_span_of(path), tail)) && line >= first && line <= first + count;
}

static void select_in_file(fl_span file, const char *const *places, fl_strings *found, fl_buf *out)
{
	FL_AUTO_FREE char *path = path_of(file);
	fl_span header, hunk;
	take_part(&file, "@@ ", &header);
	while (take_part(&file, "@@ ", &hunk)) {
		size_t before = found->count;
		for (const char *const *place = places; *place; place++) {
			if (hunk_holds(path, hunk, *place))
				fl_strings_add(found, *place);
		}
		if (found->count > before) {
			fl_buf_add(out, header);
			fl_buf_add(out, hunk);
			header.size = 0;
		}
	}
}

fl_error *patch_select_hunks(fl_span patch, const char *const *places, fl_buf *out)
{
	FL_SCOPED(fl_strings) found = {0};
	for (fl_span file; take_part(&patch, "diff --git ", &file);)
		select_in_file(file, places, &found, out);
	for (; *places; places++) {
		if (!fl_strings_has(&found, *places))
			return fl_error_new(FL_EUSAGE, "the commit has no hunk at %s; give FILE:LINE as 'bisect --hunks' prints it",
			                    *places);
	}
	return NULL;
}

/* libgit2 can only apply a patch by writing into the user's repository, and allows a hunk no offset. */
fl_error *patch_apply(const struct patching *how, const char *flag, fl_buf *output)
{
	FL_SCOPED(fl_strings) argv = {0};
	fl_strings_extend(&argv, FL_ARGV("git", "apply", "-z", "--whitespace=nowarn", "--ignore-whitespace", how->strip));
	fl_strings_extend(&argv, FL_ARGV(how->reverse ? "--reverse" : NULL));
	fl_strings_extend(&argv, FL_ARGV(flag));
	FL_AUTO_FREE char *above = fl_path_parent(how->folder);
	FL_AUTO_FREE char *ceiling = fl_format("GIT_CEILING_DIRECTORIES=%s", above);
	struct fl_command command = {.argv = fl_strings_argv(&argv),
	                             .folder = how->folder,
	                             .env = FL_ARGV(ceiling, "GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE"),
	                             .input = how->patch};
	return fl_run_checked(how->task, &command, output);
}

fl_error *patch_paths(const struct patching *how, fl_strings *out)
{
	FL_SCOPED(fl_buf) listing = {0};
	struct patching side = *how;
	for (int reverse = 0; reverse <= 1; reverse++) {
		side.reverse = reverse;
		FL_TRY(patch_apply(&side, "--numstat", &listing));
	}
	for (fl_span rest = fl_buf_span(&listing), entry; fl_span_next(&rest, '\0', &entry);) {
		fl_span_cut(entry, "\t", NULL, &entry);
		fl_span_cut(entry, "\t", NULL, &entry);
		FL_AUTO_FREE char *path = fl_span_dup(entry);
		if (*path && !fl_strings_has(out, path))
			fl_strings_take(out, FL_TAKE(path));
	}
	return NULL;
}
