#include "driver/support/signals.h"

#include "backends/backend.h"

#include <signal.h>

static volatile sig_atomic_t stop_signal;

static void note_signal(int number) {
  stop_signal = number;
}

// A signal that was being ignored, as under nohup, stays so.
static void catch_signals(void (*handler)(int)) {
  static const int numbers[] = {SIGINT, SIGTERM, SIGHUP};
  for (int i = 0; i < NM_LENGTH(numbers); i++)
    if (signal(numbers[i], handler) == SIG_IGN)
      signal(numbers[i], SIG_IGN);
}

void nm_defer_signals(void) {
  stop_signal = 0;
  catch_signals(note_signal);
}

int nm_deferred_signal(void) {
  return stop_signal;
}

int nm_resume_signals(void) {
  catch_signals(SIG_DFL);
  return stop_signal;
}
