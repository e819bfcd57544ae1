/* Recognising likely secrets. It goes by names and shapes, so it can miss one, or hide what is none. */
#pragma once

#include "faultline/base/text.h"

#define FL_MASK "[masked]"

/* A variable's or a field's name such as API_TOKEN or dbPassword. */
bool fl_is_secret_name(fl_span name);
/* A value that holds a secret by its shape, or that is one long random word. */
bool fl_is_secret_value(fl_span value);
/* Appends `text` with FL_MASK for each private key, known kind of token, password in a URL, and secret name's value. */
void fl_buf_add_masked(fl_buf *buf, fl_span text);
