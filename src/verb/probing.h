/* What the verbs that run many probes share: their options, and showing a search as it goes. */
#pragma once

#include "faultline/launcher.h"
#include "faultline/verb.h"

#define FL_JOBS_LIMIT 1024

/* clang-format off */
#define FL_PROBING_OPTIONS                                                                                       \
	{.name = "jobs", .value = "N", .help = "run up to N probes at once (default 1)", .letter = 'j'},             \
	{.name = "launcher", .value = "CMD",                                                                         \
	 .help = "run probes through a scheduler: 'srun -p short', 'parallel -S host'"},                             \
	{.name = "shared", .value = "DIR", .help = "a folder that the launcher's machines see (default .faultline/)", \
	 .flags = FL_OPTION_PATH}
/* clang-format on */

/* `line` and `shared` are the values of --launcher and --shared; either may be NULL. */
FL_MUST_USE fl_error *fl_probing_launcher(fl_call *call, const char *line, const char *shared, fl_launcher **out);
/* A copy of evidence's data, made through its stored form. */
FL_MUST_USE fl_error *fl_probing_copy(fl_call *call, enum fl_kind kind, const void *record, void **out);
/* Gives the case a copy of a search's record, which the search goes on changing. With `save` it outlives a kill. */
void fl_probing_publish(fl_call *call, enum fl_kind kind, const void *record, bool save);
