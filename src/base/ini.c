/* INI files through inih, with its silent defaults turned off. */
#include "faultline/base/ini.h"

#include <ini.h>
#include <pthread.h>

#include "faultline/base/reader.h"

enum { FILE_LIMIT = 1024 * 1024, LINE_LIMIT = 64 * 1024 };

struct parse {
	fl_ini *ini;
	const char *name;
	fl_span rest;
	size_t line;
	bool too_long;
};

static void configure_inih(void)
{
	ini_max_line = LINE_LIMIT;
	ini_allow_inline_comments = false;
	ini_allow_multiline = false;
	ini_stop_on_first_error = true;
}

/* Feeding inih one line at a time is what lets an entry know its line. */
static char *next_line(char *into, int room, void *user)
{
	struct parse *parse = user;
	fl_span line;
	if (!fl_span_next_line(&parse->rest, &line))
		return NULL;
	parse->line++;
	if (line.size >= (size_t)room) {
		parse->too_long = true;
		return NULL;
	}
	memcpy(into, line.data, line.size);
	into[line.size] = '\0';
	return into;
}

static int add_entry(void *user, const char *section, const char *key, const char *value)
{
	struct parse *parse = user;
	fl_arena *arena = &parse->ini->arena;
	FL_PUSH(parse->ini->entries, (struct fl_ini_entry){fl_arena_strdup(arena, section), fl_arena_strdup(arena, key),
	                                                   fl_arena_strdup(arena, value), parse->name, parse->line});
	return 1;
}

fl_error *fl_ini_parse(fl_ini *ini, const char *name, fl_span text)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;
	pthread_once(&once, configure_inih);
	if (fl_looks_binary(text))
		return fl_error_new(FL_EINPUT, "%s: this is binary data, not an INI file", name);
	struct parse parse = {.ini = ini, .name = fl_arena_strdup(&ini->arena, name), .rest = text};
	int bad_line = ini_parse_stream(next_line, &parse, add_entry, &parse);
	if (parse.too_long)
		return fl_error_new(FL_ELIMIT, "%s:%zu: the line is over the limit of 64 kB", name, parse.line);
	if (bad_line)
		return fl_error_new(FL_EINPUT, "%s:%d: expected '[section]', 'key = value' or a comment", name, bad_line);
	return NULL;
}

fl_error *fl_ini_read(fl_ini *ini, const char *path)
{
	FL_SCOPED(fl_buf) text = {0};
	FL_TRY(fl_text_read(NULL, path, FILE_LIMIT, &text));
	return fl_ini_parse(ini, path, fl_buf_span(&text));
}

const struct fl_ini_entry *fl_ini_find(const fl_ini *ini, const char *section, const char *key)
{
	for (size_t i = ini->entries.count; i-- > 0;) {
		const struct fl_ini_entry *entry = &ini->entries.items[i];
		if (strcmp(entry->section, section) == 0 && strcmp(entry->key, key) == 0)
			return entry;
	}
	return NULL;
}

const char *fl_ini_get(const fl_ini *ini, const char *section, const char *key)
{
	const struct fl_ini_entry *entry = fl_ini_find(ini, section, key);
	return entry ? entry->value : NULL;
}

void fl_ini_free(fl_ini *ini)
{
	free(ini->entries.items);
	fl_arena_free(&ini->arena);
	*ini = (fl_ini){0};
}
