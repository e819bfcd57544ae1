/* See locate.h. */
#include "locate.h"

char *locate_literal(const fl_project *project, const char *file)
{
	FL_AUTO_FREE char *path = fl_path_join(fl_project_root(project), file);
	return fl_path_is_file(path) ? fl_path_clean(path) : NULL;
}

char *locate_source(fl_project *project, const char *file)
{
	char *path = locate_literal(project, file);
	const char *meant = path ? NULL : fl_project_resolve(project, file);
	return meant ? locate_literal(project, meant) : path;
}
