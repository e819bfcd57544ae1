/* What process.c offers to the probe that is linked with it. */
#pragma once

/* The path, without a suffix, for the files of this program or library in this process; NULL if faultline is not there.
 */
__attribute__((visibility("hidden"))) const char *faultline_module_stem(void);
