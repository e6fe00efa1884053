// The callbacks of a host that schedules its own processes.

#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>

#include "client.h"

struct calls {
    atomic_int notified, released;
};

static void notify(void *data) {
    struct calls *calls = data;
    CHECK(calls->released == 0);
    calls->notified++;
}

static void release(void *data) { ((struct calls *)data)->released++; }

static th_term pid_of(th_process *p) {
    th_term pid;
    OK(th_process_pid(p, &pid));
    return pid;
}

static bool polls_ready(th_process *p) {
    bool ready;
    OK(th_poll(p, &ready));
    return ready;
}

static void a_poll_that_finds_nothing_is_answered_once(th_runtime *runtime) {
    th_process *p = spawn(runtime), *sender = spawn(runtime);
    struct calls first = {0}, second = {0};
    th_term message;
    bool ready;
    CHECK(th_poll(p, &ready) == TH_BAD_ARGUMENT);
    CHECK(th_set_wakeup(p, NULL, &first, release) == TH_NULL_POINTER);
    OK(th_set_wakeup(p, notify, &first, release));
    OK(th_send(sender, pid_of(p), TH_SMALL(1)));
    CHECK(polls_ready(p) && first.notified == 0);

    // A message that was skipped wakes nobody.
    OK(th_peek(p, &message));
    OK(th_skip(p));
    CHECK(!polls_ready(p) && !polls_ready(p) && first.notified == 0);
    OK(th_send(sender, pid_of(p), TH_SMALL(2)));
    OK(th_send(sender, pid_of(p), TH_SMALL(3)));
    CHECK(first.notified == 1 && polls_ready(p) && first.released == 0);

    OK(th_set_wakeup(p, notify, &second, release));
    CHECK(first.released == 1);
    OK(th_critical_begin(p));
    CHECK(th_poll(p, &ready) == TH_UNSAFE_POINT);
    OK(th_process_destroy(p));
    CHECK(second.notified == 0 && second.released == 1);
    OK(th_process_destroy(sender));
}

enum { MESSAGES = 500 };

struct route {
    th_process *from;
    th_term to;
};

static void *send_all(void *data) {
    struct route *route = data;
    for (int number = 0; number < MESSAGES; number++) OK(th_send(route->from, route->to, TH_SMALL(number)));
    return NULL;
}

static void no_wakeup_is_lost_between_threads(th_runtime *runtime) {
    th_process *p = spawn(runtime);
    struct route route = {spawn(runtime), pid_of(p)};
    struct calls calls = {0};
    th_term message;
    pthread_t thread;
    int parked = 0;
    OK(th_set_wakeup(p, notify, &calls, release));
    CHECK(!polls_ready(p) && ++parked && pthread_create(&thread, NULL, send_all, &route) == 0);
    for (int number = 0; number < MESSAGES; number++) {
        do {
            while (calls.notified < parked) sched_yield();
        } while (!polls_ready(p) && ++parked);
        OK(th_receive(p, &message));
        CHECK(message == TH_SMALL(number));
    }
    CHECK(pthread_join(thread, NULL) == 0 && !polls_ready(p) && calls.notified == parked);
    OK(th_process_destroy(p));
    CHECK(calls.notified == parked + 1 && calls.released == 1);
    OK(th_process_destroy(route.from));
}

static void an_end_is_noticed_by_each_watch_that_is_left(th_runtime *runtime) {
    th_process *watcher = spawn(runtime), *leaver = spawn(runtime), *watched = spawn(runtime);
    struct calls kept = {0}, cancelled = {0}, orphaned = {0}, late = {0};
    th_term pid = pid_of(watched);
    th_watch watch, other;
    OK(th_watch_end(watcher, pid, notify, &kept, release, &watch));
    OK(th_watch_end(watcher, pid, notify, &cancelled, release, &other));
    CHECK(th_unwatch(leaver, other) == TH_WRONG_OWNER);
    OK(th_unwatch(watcher, other));
    CHECK(th_unwatch(watcher, other) == TH_WRONG_OWNER);
    OK(th_watch_end(leaver, pid, notify, &orphaned, release, &other));
    OK(th_process_destroy(leaver));
    CHECK(cancelled.released == 1 && orphaned.released == 1 && kept.notified == 0);

    OK(th_process_destroy(watched));
    CHECK(kept.notified == 1 && kept.released == 0 && cancelled.notified == 0 && orphaned.notified == 0);
    CHECK(th_watch_end(watcher, pid, notify, &late, release, &other) == TH_PROCESS_ENDED);
    CHECK(th_watch_end(watcher, TH_NIL, notify, &late, release, &other) == TH_WRONG_TYPE);
    OK(th_unwatch(watcher, watch));
    OK(th_process_destroy(watcher));
    CHECK(kept.notified == 1 && kept.released == 1 && late.notified == 0 && late.released == 0);
}

void test_events(th_runtime *runtime) {
    a_poll_that_finds_nothing_is_answered_once(runtime);
    no_wakeup_is_lost_between_threads(runtime);
    an_end_is_noticed_by_each_watch_that_is_left(runtime);
}
