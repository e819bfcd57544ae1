/* The folder under .faultline/stages in which a search keeps its boundaries between steps. */
#include <dirent.h>
#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include "driver.h"

static int open_folder(const char *path)
{
	return open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC | O_NOFOLLOW);
}

static bool is_workspace_name(const char *name)
{
	return fl_pattern_match(FL_PATTERN("^run-[A-Za-z0-9]{6}\\z"), fl_span_of(name), NULL, 0);
}

/* Boundaries are large, so only those of searches that are running now outlive the start of a new one. */
static void remove_idle(const char *parent)
{
	DIR *folder = opendir(parent);
	if (!folder)
		return;
	for (const struct dirent *entry; (entry = readdir(folder));) {
		FL_AUTO_FREE char *path = fl_path_join(parent, entry->d_name);
		int fd = is_workspace_name(entry->d_name) ? open_folder(path) : -1;
		if (fd < 0)
			continue;
		if (flock(fd, LOCK_EX | LOCK_NB) == 0)
			fl_tree_remove(path);
		close(fd);
	}
	closedir(folder);
}

static fl_error *open_under(fl_driver *driver, const char *parent)
{
	char **name = &driver->stages->workspace;
	FL_AUTO_FREE char *path = is_workspace_name(*name) ? fl_path_join(parent, *name) : NULL;
	if (!path || (driver->lock = open_folder(path)) < 0) {
		remove_idle(parent);
		free(path);
		path = fl_path_join(parent, "run-XXXXXX");
		if (!mkdtemp(path) || (driver->lock = open_folder(path)) < 0)
			return fl_error_errno("cannot make a folder in %s", parent);
		free(*name);
		*name = fl_strdup(fl_path_name(path));
	}
	flock(driver->lock, LOCK_SH);
	driver->workspace = FL_TAKE(path);
	return NULL;
}

fl_error *fl_driver_open_workspace(fl_driver *driver)
{
	if (driver->workspace)
		return NULL;
	FL_AUTO_FREE char *parent = NULL;
	FL_TRY(fl_project_state_folder(driver->context->project, "stages", &parent));
	/* Until the new folder is locked, another run must not take it for an idle one. */
	int guard = open_folder(parent);
	if (guard < 0)
		return fl_error_errno("cannot open %s", parent);
	flock(guard, LOCK_EX);
	fl_error *error = open_under(driver, parent);
	close(guard);
	return error;
}
