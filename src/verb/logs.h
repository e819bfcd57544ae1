/* Printing for the `logs` verb, whose answers may be too long to build as one text or document. */
#pragma once

#include "faultline/log.h"
#include "faultline/verb.h"

/* For each file, the last line that has been printed. All zeroes is a new one. */
typedef FL_VEC(uint32_t) printed_lines;

/* Prints the rows that come after what `printed` records, and records them. False once the reader has gone. */
bool logs_print_rows(fl_call *call, const fl_timeline *timeline, printed_lines *printed);
/* Prints the answer of a view other than the entries. */
void logs_print_view(fl_call *call, const fl_timeline *timeline);
/* Prints the lines before each file's first entry, and returns how many. */
size_t logs_print_banners(fl_call *call, const fl_timeline *timeline);
