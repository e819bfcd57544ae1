/* Builds a copy of a C or C++ project with coverage hooks. */
#include <unistd.h>

#include "observe.h"

void native_build_free(native_build *build)
{
	free(build->root);
	free(build->folder);
	fl_strings_free(&build->env);
}

/* A folder that CMake configured names the user's tree throughout: building its copy would write there. */
static fl_error *drop_cmake_caches(const char *root)
{
	FL_SCOPED(fl_strings) files = {0};
	FL_TRY(fl_folder_files(root, &files));
	FL_EACH (file, files) {
		if (!fl_str_equal(fl_path_name(*file), "CMakeCache.txt"))
			continue;
		FL_AUTO_FREE char *folder = fl_path_parent(*file);
		FL_AUTO_FREE char *source = fl_path_join(folder, "CMakeLists.txt");
		FL_AUTO_FREE char *makefile = fl_path_join(folder, "Makefile");
		fl_tree_remove(*file);
		fl_tree_remove(fl_path_exists(source) ? makefile : folder);
	}
	return NULL;
}

static fl_error *copy_project(native_build *build, const observer *o)
{
	const char *root = fl_project_root(o->project);
	FL_AUTO_FREE char *here = fl_path_absolute(".");
	const char *below = fl_path_below(root, here);
	fl_task_progress(o->task, "Copying the project", 0, 0);
	build->root = fl_path_join(o->scratch.path, "project");
	build->folder = fl_path_join(build->root, below ? below : "");
	FL_TRY(fl_tree_copy(root, build->root, FL_ARGV(".git", ".faultline", "node_modules", ".venv")));
	FL_TRY(drop_cmake_caches(build->root));
	return fl_folder_make(build->folder);
}

static fl_error *install_wrappers(native_build *build, const observer *o)
{
	static const char *const compilers[] = {"cc", "gcc", "clang", "c++", "g++", "clang++"};
	FL_AUTO_FREE char *folder = NULL;
	const char *first = NULL;
	FL_TRY(fl_observer_folder(o, "compilers", &folder));
	FL_TRY(fl_embedded_extract("src/probes/hooks", folder));
	for (size_t i = 0; i < FL_COUNT(compilers); i++) {
		FL_AUTO_FREE char *real = fl_which(compilers[i]);
		FL_AUTO_FREE char *wrapper = fl_path_join(folder, compilers[i]);
		if (real && symlink("compiler.sh", wrapper))
			return fl_error_errno("%s", wrapper);
		first = first || !real ? first : compilers[i];
	}
	if (!first)
		return fl_error_new(FL_EUSAGE, "no C compiler is on the PATH; install gcc or clang");
	fl_env_prepend(&build->env, "PATH", folder, ":");
	struct fl_command compile = {
		.argv = FL_ARGV(first, "-x", "c", "-O2", "-fPIC", "-fno-omit-frame-pointer", "-c", "hooks.c"),
		.folder = folder};
	return fl_error_wrap(fl_run_checked(o->task, &compile, NULL), "compiling the coverage hooks");
}

fl_error *fl_native_build(native_build *out, const observer *o, const char *line)
{
	FL_TRY(copy_project(out, o));
	FL_TRY(install_wrappers(out, o));
	/* The copy holds the user's own objects, which have no hooks; and a compiler's cache would not know of ours. */
	fl_strings_extend(&out->env, FL_ARGV("MAKEFLAGS=Bk", "CCACHE_DISABLE=1"));
	fl_task_progress(o->task, "Building with coverage hooks", 0, 0);
	struct fl_command command = {
		.argv = FL_ARGV("sh", "-c", line), .folder = out->folder, .env = fl_strings_argv(&out->env)};
	return fl_error_wrap(fl_run_checked(o->task, &command, NULL), "building a copy of the project");
}

void fl_native_command(const native_build *build, const observer *o, const char *const *argv, fl_strings *out)
{
	for (; *argv; argv++) {
		const char *below = build->root && **argv == '/' ? fl_path_below(fl_project_root(o->project), *argv) : NULL;
		fl_strings_take(out, below ? fl_path_join(build->root, below) : fl_strdup(*argv));
	}
}
