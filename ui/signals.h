/* The signal handlers behind terminal.h. */
#pragma once

#include <termios.h>

#include "terminal.h"

/* A fatal signal will write `reset` to the terminal and set `modes`, while armed. Both are borrowed. */
void signals_catch(int wake_fd, int tty, const struct termios *modes, fl_span reset);
void signals_arm(bool armed);
/* The signal that asked us to end, or 0. */
int signals_ending(void);
/* Forgets what the keyboard signalled while another program had the terminal. */
void signals_forget_keyboard(void);
/* Stops our process group until it is continued. */
void signals_stop(void);
