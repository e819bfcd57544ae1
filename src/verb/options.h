/* The options that a verb accepts: its own, then the common ones. */
#pragma once

#include "faultline/verb.h"

extern const struct fl_option common_options[];

/* The option at `index`, or NULL past the end. */
const struct fl_option *option_at(const struct fl_verb *verb, size_t index);
const struct fl_option *option_named(const struct fl_verb *verb, fl_span name);
/* Appends the values that an option allows, if it allows only some. */
void option_choices(const struct fl_option *option, fl_strings *out);
