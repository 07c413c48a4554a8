/* Preloaded, this makes one party to the Traffic Manager's handshake fall asleep too late for its signal, three times.
 * -DCALLER=1 delays the thread in world.tick(), and -DCALLER=0 the worker. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <pthread.h>
#include <sys/syscall.h>
#include <unistd.h>

static pthread_cond_t *_Atomic step_end; /* the main thread waits on nothing else without a time-out */
static int waits;

int pthread_cond_wait(pthread_cond_t *condition, pthread_mutex_t *mutex) {
  int (*wait)(pthread_cond_t *, pthread_mutex_t *) = dlvsym(RTLD_NEXT, "pthread_cond_wait", "GLIBC_2.3.2");
  int is_caller = syscall(SYS_gettid) == getpid();
  if (is_caller) step_end = condition;
  if ((CALLER ? is_caller : condition + 1 == step_end) && ++waits % 10 == 0 && waits >= 30 && waits <= 50) {
    if (CALLER) pthread_mutex_unlock(mutex); /* as when the worker has taken it first */
    usleep(200000);
    if (CALLER) pthread_mutex_lock(mutex);
  }
  return wait(condition, mutex);
}
