/* Finding and unpacking the files that are built into the program. */
#include "faultline/base/embedded.h"

#include <sys/stat.h>

#include "faultline/base/fs.h"

const struct fl_embedded_file *fl_embedded_find(const char *name)
{
	for (const struct fl_embedded_file *file = fl_embedded_files; file->name; file++) {
		if (strcmp(file->name, name) == 0)
			return file;
	}
	return NULL;
}

fl_error *fl_embedded_extract(const char *prefix, const char *folder)
{
	FL_AUTO_FREE char *top = fl_path_clean(prefix);
	for (const struct fl_embedded_file *file = fl_embedded_files; file->name; file++) {
		const char *below = fl_path_below(top, file->name);
		if (!below)
			continue;
		FL_AUTO_FREE char *path = fl_path_join(folder, *below ? below : fl_path_name(file->name));
		FL_AUTO_FREE char *parent = fl_path_parent(path);
		FL_TRY(fl_folder_make(parent));
		FL_TRY(fl_file_write(path, file->contents));
		if (fl_span_starts(file->contents, "#!") && chmod(path, 0755) != 0)
			return fl_error_errno("cannot make %s executable", path);
	}
	return NULL;
}
