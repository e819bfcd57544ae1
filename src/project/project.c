/* Finding the project, its settings, and the folder that faultline may write to. */
#include <unistd.h>

#include "internal.h"

static char *find_root(void)
{
	FL_AUTO_FREE char *folder = fl_path_absolute(".");
	while (true) {
		FL_AUTO_FREE char *git = fl_path_join(folder, ".git");
		if (fl_path_exists(git))
			return FL_TAKE(folder);
		if (strcmp(folder, "/") == 0)
			return fl_path_absolute(".");
		FL_AUTO_FREE char *child = folder;
		folder = fl_path_parent(child);
	}
}

char *fl_config_folder(void)
{
	const char *config = getenv("XDG_CONFIG_HOME");
	const char *home = getenv("HOME");
	if (config && config[0] == '/')
		return fl_path_join(config, "faultline");
	return fl_path_join(home && home[0] ? home : "/", ".config/faultline");
}

static fl_error *read_settings(fl_ini *settings, const char *folder)
{
	FL_AUTO_FREE char *path = fl_path_join(folder, "faultline.ini");
	return fl_path_exists(path) ? fl_ini_read(settings, path) : NULL;
}

static void read_prefixes(const fl_ini *settings, const char *key, fl_strings *out)
{
	FL_EACH (entry, settings->entries) {
		if (strcmp(entry->section, "project") != 0 || strcmp(entry->key, key) != 0)
			continue;
		for (fl_span rest = fl_span_of(entry->value), prefix; fl_span_next(&rest, ',', &prefix);) {
			prefix = fl_span_trim(prefix);
			fl_span_eat(&prefix, "./");
			if (prefix.size)
				fl_strings_take(out, fl_span_dup(prefix));
		}
	}
}

fl_error *fl_project_open(fl_project **out, const char *root)
{
	if (root && !fl_path_is_folder(root))
		return fl_error_new(FL_EUSAGE, "%s is not a folder; --root names the top of the project", root);
	FL_AUTO(fl_project) *project = FL_NEW(fl_project);
	pthread_mutex_init(&project->lock, NULL);
	project->root = root ? fl_path_absolute(root) : find_root();
	FL_AUTO_FREE char *config = fl_config_folder();
	FL_TRY(read_settings(&project->user_settings, config));
	FL_EACH (entry, project->user_settings.entries)
		FL_PUSH(project->settings.entries, *entry);
	FL_TRY(read_settings(&project->settings, project->root));
	read_prefixes(&project->settings, "app", &project->prefixes.app);
	read_prefixes(&project->settings, "library", &project->prefixes.library);
	read_prefixes(&project->settings, "tests", &project->prefixes.tests);
	*out = FL_TAKE(project);
	return NULL;
}

void fl_project_free(fl_project *project)
{
	if (!project)
		return;
	free(project->root);
	fl_ini_free(&project->settings);
	fl_ini_free(&project->user_settings);
	fl_strings_free(&project->prefixes.app);
	fl_strings_free(&project->prefixes.library);
	fl_strings_free(&project->prefixes.tests);
	pthread_mutex_destroy(&project->lock);
	fl_scratch_free(&project->spare_state);
	fl_strings_free(&project->files);
	fl_names_free(&project->base_names);
	FL_EACH (numbers, project->by_base_name)
		free(numbers->items);
	free(project->by_base_name.items);
	fl_names_free(&project->asked);
	free(project->answers.items);
	fl_names_free(&project->resolved);
	free(project);
}

const char *fl_project_root(const fl_project *project)
{
	return project->root;
}

const fl_ini *fl_project_settings(const fl_project *project)
{
	return &project->settings;
}

const fl_ini *fl_project_user_settings(const fl_project *project)
{
	return &project->user_settings;
}

const struct fl_prefixes *fl_project_prefixes(const fl_project *project)
{
	return &project->prefixes;
}

const char *fl_project_relative(const fl_project *project, const char *path)
{
	const char *below = fl_path_below(project->root, path);
	return below && *below ? below : path;
}

/* A checkout can bring its own .faultline, and we remove and replace what lies in our folders. */
static fl_error *refuse_links(const fl_project *project, const char *folder)
{
	FL_AUTO_FREE char *path = fl_strdup(folder);
	for (char *end = path + strlen(path); end > path + strlen(project->root); end = strrchr(path, '/')) {
		*end = '\0';
		if (fl_path_is_link(path))
			return fl_error_new(FL_ESYSTEM, "%s is a link, which faultline does not write through; remove it", path);
	}
	return NULL;
}

fl_error *fl_project_own_folder(const fl_project *project, const char *name, char **out)
{
	FL_AUTO_FREE char *top = fl_path_join(project->root, ".faultline");
	FL_AUTO_FREE char *folder = fl_path_join(top, name);
	FL_AUTO_FREE char *ignore = fl_path_join(top, ".gitignore");
	FL_TRY(refuse_links(project, folder));
	FL_TRY(fl_folder_make(folder));
	if (access(folder, W_OK) != 0)
		return fl_error_errno("cannot write in %s", folder);
	if (!fl_path_exists(ignore))
		FL_TRY(fl_file_write(ignore, FL_SPAN("*\n")));
	*out = FL_TAKE(folder);
	return NULL;
}

fl_error *fl_project_state_folder(fl_project *project, const char *name, char **out)
{
	FL_AUTO(fl_error) *unwritable = fl_project_own_folder(project, name, out);
	if (!unwritable)
		return NULL;
	pthread_mutex_lock(&project->lock);
	fl_error *error = project->spare_state.path ? NULL : fl_scratch_make(&project->spare_state);
	pthread_mutex_unlock(&project->lock);
	FL_TRY(error);
	FL_AUTO_FREE char *folder = fl_path_join(project->spare_state.path, name);
	FL_TRY(fl_folder_make(folder));
	*out = FL_TAKE(folder);
	return NULL;
}
