/* Paths as text, and what they point at. */
#include <sys/stat.h>

#include "faultline/base/bytes.h"
#include "faultline/base/fs.h"
#include "faultline/base/pattern.h"

char *fl_path_join(const char *folder, const char *name)
{
	if (name[0] == '/' || !folder[0])
		return fl_span_dup(fl_span_of(name));
	return fl_format("%s%s%s", folder, fl_span_ends(fl_span_of(folder), "/") || !name[0] ? "" : "/", name);
}

char *fl_path_clean(const char *path)
{
	fl_buf clean = {0};
	if (path[0] == '/')
		fl_buf_putc(&clean, '/');
	size_t root = clean.size;
	size_t fixed = root; /* what ".." cannot take back */
	for (fl_span rest = fl_span_of(path), part; fl_span_next(&rest, '/', &part);) {
		bool up = fl_span_is(part, "..");
		if (up && clean.size > fixed) {
			size_t slash = fl_span_rfind(fl_buf_span(&clean), "/");
			fl_buf_resize(&clean, slash == FL_NONE ? 0 : FL_MAX(slash, fixed));
		} else if (part.size && !fl_span_is(part, ".") && !(up && root)) {
			if (clean.size > root)
				fl_buf_putc(&clean, '/');
			fl_buf_add(&clean, part);
			fixed = up ? clean.size : fixed;
		}
	}
	if (!clean.size)
		fl_buf_putc(&clean, '.');
	return fl_buf_take(&clean);
}

char *fl_path_absolute(const char *path)
{
	char *real = realpath(path, NULL);
	if (real)
		return real;
	FL_AUTO_FREE char *here = realpath(".", NULL);
	FL_AUTO_FREE char *joined = fl_path_join(here ? here : "/", path);
	return fl_path_clean(joined);
}

char *fl_path_parent(const char *path)
{
	FL_AUTO_FREE char *above = fl_path_join(path, "..");
	return fl_path_clean(above);
}

const char *fl_path_name(const char *path)
{
	const char *name = path;
	for (; *path; path++) {
		if (*path == '/' || *path == '\\')
			name = path + 1;
	}
	return name;
}

const char *fl_path_below(const char *folder, const char *path)
{
	size_t size = strlen(folder);
	if (strncmp(folder, path, size) != 0)
		return NULL;
	if (path[size] == '/')
		return path + size + 1;
	return !path[size] || strcmp(folder, "/") == 0 ? path + size : NULL;
}

bool fl_path_exists(const char *path)
{
	struct stat status;
	return stat(path, &status) == 0;
}

bool fl_path_is_file(const char *path)
{
	struct stat status;
	return stat(path, &status) == 0 && S_ISREG(status.st_mode);
}

bool fl_path_is_folder(const char *path)
{
	struct stat status;
	return stat(path, &status) == 0 && S_ISDIR(status.st_mode);
}

bool fl_path_is_link(const char *path)
{
	struct stat status;
	return lstat(path, &status) == 0 && S_ISLNK(status.st_mode);
}

bool fl_folder_has(const char *folder, const char *name)
{
	FL_AUTO_FREE char *path = fl_path_join(folder, name);
	return fl_path_exists(path);
}

/* A path starts a word, or follows an option such as -I, the slashes of a URL, or a colour code. */
static bool starts_path(const char *text, const char *at)
{
	const char *word = at;
	while (word > text && (fl_is_alnum(word[-1]) || fl_is_one_of(word[-1], "-_./")))
		word--;
	return fl_pattern_match(FL_PATTERN("^(?:|-\\w+|//|\\d*[mK])$"), fl_span_between(word, at), NULL, 0);
}

char *fl_replace_folder(const char *text, const char *from, const char *to)
{
	FL_SCOPED(fl_buf) result = {0};
	const char *rest = text;
	for (const char *found; (found = strstr(rest, from)); rest = found + strlen(from)) {
		char next = found[strlen(from)];
		bool is_whole = !fl_is_alnum(next) && !fl_is_one_of(next, "-_.") && starts_path(text, found);
		fl_buf_add(&result, fl_span_between(rest, found));
		fl_buf_puts(&result, is_whole ? to : from);
	}
	fl_buf_puts(&result, rest);
	return fl_buf_take(&result);
}
