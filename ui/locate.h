/* From a file's name in the evidence to the file on this machine. */
#pragma once

#include "faultline/project.h"

/* The absolute path of the regular file with that very name, absolute or under the root; or NULL. Quick. */
char *locate_literal(const fl_project *project, const char *file);
/* The same, or else the project's file that a foreign path means. The first such look lists the whole project. */
char *locate_source(fl_project *project, const char *file);
