/* The project's state, shared by this module's files. */
#pragma once

#include <pthread.h>

#include "faultline/project.h"

typedef FL_VEC(size_t) file_numbers;

struct fl_project {
	char *root;
	fl_ini settings;
	fl_ini user_settings;
	struct fl_prefixes prefixes;

	pthread_mutex_t lock; /* guards what follows */
	fl_scratch spare_state;
	bool listed;
	fl_strings files;
	fl_names base_names;
	FL_VEC(file_numbers) by_base_name;
	fl_names asked; /* paths given to fl_project_resolve */
	FL_VEC(const char *) answers;
	fl_names resolved; /* holds the answers */
};
