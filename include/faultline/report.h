/* The whole case, for someone else to read. Likely secrets are masked in all but the plain text. */
#pragma once

#include "faultline/case.h"

/* Each piece of evidence under its title. Users' text is raw, as in fl_evidence_type. */
void fl_report_text(fl_case *c, fl_buf *out);
json_t *fl_report_json(fl_case *c);
