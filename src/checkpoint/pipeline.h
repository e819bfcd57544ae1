/* A pipeline's settings; see faultline-pipeline(5). They stay INI entries, so that a case can store them. */
#pragma once

#include "compare/compare.h"

#define PIPELINE_SECTION "pipeline"

void fl_pipeline_add(fl_ini *ini, struct fl_ini_entry entry);
/* Refuses unknown keys and malformed values, and lists the stages in order. */
FL_MUST_USE fl_error *fl_pipeline_check(const fl_ini *pipeline, fl_strings *stages);
FL_MUST_USE fl_error *fl_stage_name_check(fl_span name);
FL_MUST_USE fl_error *fl_stage_count_check(size_t count);

/* The stage that an entry belongs to, or NULL. */
const char *fl_entry_stage(const struct fl_ini_entry *entry);
/* Takes `error`, and returns it with the entry's file and line, or its flag, in front. */
fl_error *fl_entry_blame(fl_error *error, const struct fl_ini_entry *entry);

/* The stage's own value, else that under [pipeline]. `stage` may be NULL. An empty value counts as none. */
const char *fl_pipeline_get(const fl_ini *pipeline, const char *stage, const char *key);
/* The same for a number; 0 if there is none. */
double fl_pipeline_number(const fl_ini *pipeline, const char *stage, const char *key);
bool fl_pipeline_switch(const fl_ini *pipeline, const char *stage, const char *key);
/* A file's absolute path, with {stage} filled in; or NULL. */
char *fl_pipeline_path(const fl_ini *pipeline, const char *folder, const char *stage, const char *key);
/* Appends the items of every list under that key: those of [pipeline] and the stage's own. */
void fl_pipeline_list(const fl_ini *pipeline, const char *stage, const char *key, fl_strings *out);
void fl_pipeline_rules(const fl_ini *pipeline, const char *stage, compare_rules *out);

/* Appends the items between commas, trimmed. */
void fl_split_list(fl_span list, fl_strings *out);
/* Replaces each {name} of `pairs` (a name and its value in turn, then NULL) in a shell line, as one literal word. */
FL_NONNULL_RESULT char *fl_fill_in(const char *line, const char *const *pairs);
