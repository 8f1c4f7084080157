#pragma once

// Between these, Ctrl-C, SIGTERM and SIGHUP are only noted. The second returns the last that came, or 0.
void nm_defer_signals(void);
int nm_resume_signals(void);
int nm_deferred_signal(void); // so far
