#include "driver/measuring/baton.h"

#include <omp.h>
#include <semaphore.h>
#include <sys/socket.h>
#include <unistd.h>

void nm_baton_give(int socket) {
  send(socket, "b", 1, MSG_NOSIGNAL);
}

void nm_baton_take(void) {
  char baton;
  recv(STDIN_FILENO, &baton, 1, 0);
}

// Idle threads spin, and would take the cores from the other run. So the whole team blocks.
void nm_baton_pass(void) {
  sem_t is_back;
  sem_init(&is_back, 0, 0);
#pragma omp parallel
  {
#pragma omp barrier
    if (omp_get_thread_num() == 0) {
      nm_baton_give(STDIN_FILENO);
      nm_baton_take();
      for (int t = 1; t < omp_get_num_threads(); t++)
        sem_post(&is_back);
    } else {
      sem_wait(&is_back);
    }
  }
  sem_destroy(&is_back);
}
