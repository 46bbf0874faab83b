// libuv's side of the rows that have one. Arguments: workload, size, milliseconds.
// Each workload mirrors its namesake in src/workloads/callbacks.rs.
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <unistd.h>
#include <uv.h>

#define CHECK(condition) \
  do { if (!(condition)) { fprintf(stderr, "failed: %s\n", #condition); exit(1); } } while (0)

enum { BATCH = 1000 };

static uv_loop_t *loop;
static size_t size;
static uint64_t length, began, ops;
static struct rusage before;

static void start_meter(void) {
  ops = 0;
  getrusage(RUSAGE_SELF, &before);
  began = uv_hrtime();
}

static double nanos_between(struct timeval from, struct timeval to) {
  return (to.tv_sec - from.tv_sec) * 1e9 + (to.tv_usec - from.tv_usec) * 1e3;
}

static void finish(void) {
  double wall = uv_hrtime() - began;
  struct rusage after;
  getrusage(RUSAGE_SELF, &after);
  double user = nanos_between(before.ru_utime, after.ru_utime);
  double cpu = user + nanos_between(before.ru_stime, after.ru_stime);
  printf("{\"ops\":%.0f,\"wall\":%.0f,\"cpu\":%.0f,\"user\":%.0f}\n", (double)ops, wall, cpu, user);
  exit(0);
}

// Counts operations through a warm-up and then for `length`, and ends the process.
static void count(uint64_t more) {
  static int warm;
  ops += more;
  uint64_t elapsed = uv_hrtime() - began;
  if (warm && elapsed >= length) finish();
  if (!warm && elapsed >= length / 4) {
    warm = 1;
    start_meter();
  }
}

static void tally(uint64_t batch) {
  static uint64_t calls;
  if (++calls < batch) return;
  calls = 0;
  count(batch);
}

static void on_idle(uv_idle_t *idle) { tally(BATCH); }

static void idle(void) {
  uv_idle_t *handles = calloc(size, sizeof *handles);
  for (size_t i = 0; i < size; i++) {
    uv_idle_init(loop, &handles[i]);
    uv_idle_start(&handles[i], on_idle);
  }
}

static void stay_awake(uv_idle_t *idle) {}
static void on_prepare(uv_prepare_t *prepare) { tally(BATCH); }
static void on_check(uv_check_t *check) { tally(BATCH); }

static void prepare_and_check(void) {
  static uv_idle_t awake;
  uv_idle_init(loop, &awake);
  uv_idle_start(&awake, stay_awake);
  struct { uv_prepare_t prepare; uv_check_t check; } *pairs = calloc(size, sizeof *pairs);
  for (size_t i = 0; i < size; i++) {
    uv_prepare_init(loop, &pairs[i].prepare);
    uv_prepare_start(&pairs[i].prepare, on_prepare);
    uv_check_init(loop, &pairs[i].check);
    uv_check_start(&pairs[i].check, on_check);
  }
}

static void on_async(uv_async_t *handle) {
  tally(BATCH);
  uv_async_send(handle);
}

static void asyncs(void) {
  uv_async_t *handles = calloc(size, sizeof *handles);
  for (size_t i = 0; i < size; i++) {
    uv_async_init(loop, &handles[i], on_async);
    uv_async_send(&handles[i]);
  }
}

struct pair {
  uv_poll_t poll;
  int ends[2];
};

static void on_readable(uv_poll_t *poll, int status, int events) {
  int *ends = ((struct pair *)poll)->ends;
  char bytes[2];
  CHECK(recv(ends[1], bytes, 2, 0) == 1 && send(ends[0], bytes, 1, MSG_NOSIGNAL) == 1);
  tally(BATCH);
}

static void polls(void) {
  for (struct pair *pair = calloc(size, sizeof *pair), *end = pair + size; pair < end; pair++) {
    CHECK(socketpair(AF_UNIX, SOCK_STREAM, 0, pair->ends) == 0 && write(pair->ends[0], "x", 1) == 1);
    CHECK(uv_poll_init(loop, &pair->poll, pair->ends[1]) == 0);
    uv_poll_start(&pair->poll, UV_READABLE, on_readable);
  }
}

static void on_repeat(uv_timer_t *timer) { tally(size < BATCH ? size : BATCH); }

static void repeat_timers(void) {
  uv_timer_t *timers = calloc(size, sizeof *timers);
  for (size_t i = 0; i < size; i++) {
    uv_timer_init(loop, &timers[i]);
    uv_timer_start(&timers[i], on_repeat, 10 + i % 21, 10 + i % 21);
  }
}

static void must_not_fire(uv_timer_t *timer) { CHECK(!"a distant timer fired"); }

static void cancel_timers(void) {
  uv_timer_t *timers = calloc(size + 1, sizeof *timers);
  for (size_t i = 0; i <= size; i++) uv_timer_init(loop, &timers[i]);
  for (size_t i = 0; i < size; i++) uv_timer_start(&timers[i], must_not_fire, 600000 + i % 1000, 0);
  for (start_meter();; count(BATCH)) {
    for (int i = 0; i < BATCH; i++) {
      CHECK(uv_timer_start(&timers[size], must_not_fire, 601000 + i, 0) == 0);
      uv_timer_stop(&timers[size]);
    }
  }
}

static void on_fire(uv_timer_t *timer) {
  if (++ops == size) finish();
}

static void fire_timers(void) {
  uv_timer_t *timers = calloc(size, sizeof *timers);
  for (size_t i = 0; i < size; i++) {
    uv_timer_init(loop, &timers[i]);
    uv_timer_start(&timers[i], on_fire, 1 + i * 7919 % 100000 / 1000, 0);
  }
}

static uv_work_t *jobs;
static size_t jobs_done;
static void submit_burst(void);

static void work(uv_work_t *job) { job->data = job; }

static void after_work(uv_work_t *job, int status) {
  CHECK(status == 0 && job->data == job);
  job->data = NULL;
  if (++jobs_done < size) return;
  count(size);
  submit_burst();
}

static void submit_burst(void) {
  jobs_done = 0;
  for (size_t i = 0; i < size; i++) CHECK(uv_queue_work(loop, &jobs[i], work, after_work) == 0);
}

static void queue_work(void) {
  jobs = calloc(size, sizeof *jobs);
  submit_burst();
}

static void lend_buffer(uv_handle_t *handle, size_t suggested, uv_buf_t *buffer) {
  *buffer = uv_buf_init(handle->data, size);
}

static void on_close(uv_handle_t *handle) { free(handle); }
static void on_written(uv_write_t *request, int status) { free(request); }

// Writes at once if it can, and copies only what the kernel would not take.
static void on_read(uv_stream_t *stream, ssize_t count, const uv_buf_t *buffer) {
  if (count < 0) uv_close((uv_handle_t *)stream, on_close);
  if (count <= 0) return;
  uv_buf_t reply = uv_buf_init(buffer->base, count);
  int sent = uv_try_write(stream, &reply, 1);
  if (sent == count) return;
  if (sent < 0) sent = 0;
  uv_write_t *request = malloc(sizeof *request + count - sent);
  reply = uv_buf_init(memcpy(request + 1, buffer->base + sent, count - sent), count - sent);
  if (uv_write(request, stream, &reply, 1, on_written) != 0) free(request);
}

static void on_connection(uv_stream_t *listener, int status) {
  uv_tcp_t *stream = malloc(sizeof *stream + size);
  uv_tcp_init(loop, stream);
  stream->data = stream + 1;
  CHECK(status == 0 && uv_accept(listener, (uv_stream_t *)stream) == 0);
  uv_tcp_nodelay(stream, 1);
  uv_read_start((uv_stream_t *)stream, lend_buffer, on_read);
}

// The listening socket is stdin, and `size` is the buffer of a connection.
static void echo(void) {
  static uv_tcp_t listener;
  signal(SIGPIPE, SIG_IGN);
  uv_tcp_init(loop, &listener);
  CHECK(uv_tcp_open(&listener, 0) == 0);
  CHECK(uv_listen((uv_stream_t *)&listener, 4096, on_connection) == 0);
}

int main(int argc, char **argv) {
  CHECK(argc == 4);
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  loop = uv_default_loop();
  size = strtoull(argv[2], NULL, 10);
  length = strtoull(argv[3], NULL, 10) * 1000000;
  start_meter();
  if (!strcmp(argv[1], "idle")) idle();
  if (!strcmp(argv[1], "prepare_and_check")) prepare_and_check();
  if (!strcmp(argv[1], "asyncs")) asyncs();
  if (!strcmp(argv[1], "polls")) polls();
  if (!strcmp(argv[1], "repeat_timers")) repeat_timers();
  if (!strcmp(argv[1], "cancel_timers")) cancel_timers();
  if (!strcmp(argv[1], "fire_timers")) fire_timers();
  if (!strcmp(argv[1], "queue_work")) queue_work();
  if (!strcmp(argv[1], "echo")) echo();
  uv_run(loop, UV_RUN_DEFAULT);
  CHECK(!"the loop ran dry before the workload finished");
}
