/* See document.h. */
#include "document.h"

#include "faultline/checkout.h"

void document_free(document *text)
{
	free(text->lines.items);
	fl_arena_free(&text->arena);
	*text = (document){0};
}

/* Where a diff has got to in the new version. */
struct diff_place {
	const char *file;
	uint32_t line;
};

static const char *file_in_heading(fl_arena *arena, fl_span heading)
{
	FL_AUTO_FREE char *from_git = fl_diff_new_path(heading);
	if (from_git && fl_span_starts(heading, "+++ \""))
		return fl_arena_strdup(arena, from_git);
	heading = fl_span_from(heading, strlen("+++ "));
	fl_span_cut(heading, "\t", &heading, NULL);
	if (fl_span_is(heading, "/dev/null"))
		return NULL;
	fl_span_eat(&heading, "b/");
	return fl_arena_copy(arena, heading.data, heading.size);
}

static uint32_t hunk_start(fl_span heading)
{
	fl_span groups[2];
	uint64_t line = 0;
	if (fl_pattern_match(FL_PATTERN("^@@ -[\\d,]+ \\+(\\d{1,9})"), heading, groups, 2))
		fl_span_to_u64(groups[1], &line);
	return (uint32_t)line;
}

/* "--- " and "+++ " are headings only as a pair: alone, each is a changed line that starts with two such signs. */
static void read_diff(document *diff)
{
	struct diff_place place = {0};
	struct document_line *end = diff->lines.items + diff->lines.count;
	for (struct document_line *line = diff->lines.items; line < end; line++) {
		if (fl_span_starts(line->text, "--- ") && line + 1 < end && fl_span_starts(line[1].text, "+++ ")) {
			place = (struct diff_place){file_in_heading(&diff->arena, line[1].text), 0};
			line->role = ROLE_TITLE;
			(++line)->role = ROLE_TITLE;
		} else if (fl_span_starts(line->text, "diff ")) {
			place = (struct diff_place){0};
			line->role = ROLE_DIM;
		} else if (fl_span_starts(line->text, "@@")) {
			place.line = hunk_start(line->text);
			line->role = ROLE_DIM;
		} else if (fl_span_starts(line->text, "+") || fl_span_starts(line->text, "-")) {
			line->role = line->text.data[0] == '+' ? ROLE_DIFF_ADD : ROLE_DIFF_REMOVE;
		}
		line->file = place.file;
		line->line = place.line;
		if (place.line && (line->role == ROLE_DIFF_ADD || fl_span_starts(line->text, " ")))
			place.line++;
	}
}

void document_set(document *out, fl_span text, bool is_diff)
{
	document made = {0};
	fl_span rest = {text.size ? fl_arena_copy(&made.arena, text.data, text.size) : "", text.size};
	for (fl_span line; fl_span_next_line(&rest, &line);)
		FL_PUSH(made.lines, (struct document_line){.text = line, .role = ROLE_TEXT});
	if (is_diff && made.lines.count)
		read_diff(&made);
	document_free(out);
	*out = made;
}

size_t document_find(const document *text, const char *file, uint32_t line)
{
	FL_EACH (row, text->lines) {
		if (row->file && fl_str_equal(row->file, file) && row->line == line && row->role != ROLE_DIM)
			return (size_t)(row - text->lines.items);
	}
	return FL_NONE;
}
