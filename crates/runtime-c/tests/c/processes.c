// Roots, messages, shared terms and the caller's own memory.

#include <pthread.h>
#include <stdatomic.h>

#include "client.h"

static th_term wrapped(th_process *p, th_term term) {
    OK(th_make_tuple(p, &term, 1, &term));
    return term;
}

static void roots(th_process *p, th_process *other) {
    th_root root;
    th_term term;
    OK(th_root_create(p, TH_NIL, &root));
    OK(th_root_set(p, root, wrapped(p, TH_SMALL(1))));
    OK(th_dictionary_put(p, TH_ATOM_OK, wrapped(p, TH_SMALL(2)), &term));
    CHECK(term == TH_NONE);
    OK(th_request_collection(p, true));
    OK(th_safepoint(p));
    CHECK(stats_of(p).full_collections == 1);
    OK(th_root_get(p, root, &term));
    SHOWS(p, term, "{1}");
    OK(th_dictionary_get(p, TH_ATOM_OK, &term));
    SHOWS(p, term, "{2}");
    CHECK(th_root_get(other, root, &term) == TH_WRONG_OWNER);
    OK(th_root_release(p, root));
    CHECK(th_root_release(p, root) == TH_WRONG_OWNER);
    OK(th_dictionary_erase(p, TH_ATOM_OK, &term));
    OK(th_hibernate(p));
    CHECK(stats_of(p).used_words <= 1);
}

static void shared_terms(th_process *p, th_process *other) {
    th_term term;
    bool erased;
    OK(th_make_literal(p, wrapped(p, TH_SMALL(3)), &term));
    OK(th_collect(p));
    SHOWS(other, term, "{3}");
    OK(th_persistent_put(p, TH_ATOM_OK, wrapped(p, TH_SMALL(4))));
    OK(th_persistent_get(other, TH_ATOM_OK, &term));
    OK(th_persistent_erase(p, TH_ATOM_OK, &erased));
    CHECK(erased);
    SHOWS(other, term, "{4}");
}

// Answers one message, which is its sender's pid.
static void *reply(void *process) {
    th_term sender;
    bool ready;
    OK(th_wait(process, -1, &ready));
    OK(th_receive(process, &sender));
    for (int number = 1; number <= 2; number++) OK(th_send(process, sender, wrapped(process, TH_SMALL(number))));
    return NULL;
}

static void flags(th_process *p, th_process *other) {
    (void)other;
    th_term self, pair[2], message;
    const th_term *elements;
    size_t count;
    bool discarded;
    OK(th_process_pid(p, &self));
    pair[0] = pair[1] = wrapped(p, TH_NIL);
    OK(th_make_tuple(p, pair, 2, &message));
    CHECK(th_send_with(p, self, message, 4) == TH_BAD_ARGUMENT);
    OK(th_send_with(p, self, message, TH_SEND_SIGNAL));
    OK(th_send_with(p, self, message, TH_SEND_KEEP_SHARING));
    OK(th_discard_refused(p, &discarded));
    CHECK(!discarded);
    OK(th_discard(p, &discarded));
    OK(th_receive(p, &message));
    OK(th_get_tuple(p, message, &elements, &count));
    CHECK(discarded && elements[0] == elements[1]);

    // The registers themselves can be the array.
    th_frame_state *c = frame_of(p);
    c->x[0] = TH_SMALL(1);
    c->x[1] = TH_SMALL(2);
    OK(th_make_tuple(p, c->x, 2, &message));
    SHOWS(p, message, "{1,2}");
}

static void messages(th_process *p, th_process *other) {
    th_term self, peer, message;
    bool ready;
    pthread_t thread;
    OK(th_process_pid(p, &self));
    OK(th_process_pid(other, &peer));
    OK(th_wait(p, 1, &ready));
    CHECK(!ready && pthread_create(&thread, NULL, reply, other) == 0);
    OK(th_send(p, peer, self));
    OK(th_wait(p, -1, &ready));
    OK(th_peek(p, &message));
    SHOWS(p, message, "{1}");
    OK(th_skip(p));
    OK(th_wait(p, -1, &ready));
    OK(th_receive(p, &message));
    SHOWS(p, message, "{2}");
    OK(th_peek(p, &message));
    OK(th_skip(p));
    OK(th_receive(p, &message));
    CHECK(message == TH_NONE && stats_of(p).messages == 1);
    OK(th_rewind(p));
    OK(th_receive(p, &message));
    SHOWS(p, message, "{1}");
    CHECK(pthread_join(thread, NULL) == 0);
}

struct owned {
    th_process *process;
    int released;
    th_status reentry;
};

static void release(void *data) {
    struct owned *owned = data;
    owned->released++;
    owned->reentry = th_process_destroy(owned->process);
}

static void foreign_memory(th_process *p, th_process *other) {
    static const uint8_t large[4096];
    struct owned owned = {.process = p};
    th_term term, peer;
    const uint8_t *bytes;
    size_t len;
    void *data;
    OK(th_adopt_binary(p, large, sizeof large, &owned, release, &term));
    OK(th_get_binary(p, term, &bytes, &len));
    CHECK(bytes == large && stats_of(p).off_heap_bytes >= sizeof large && owned.released == 0);
    OK(th_collect(p));
    CHECK(owned.released == 1 && owned.reentry == TH_BUSY);

    owned.process = other;
    OK(th_make_resource(p, 7, &owned, 100, release, &term));
    OK(th_process_pid(other, &peer));
    OK(th_send(p, peer, term));
    OK(th_collect(p));
    OK(th_receive(other, &term));
    CHECK(th_get_resource(other, term, 8, &data) == TH_WRONG_TYPE);
    OK(th_get_resource(other, term, 7, &data));
    CHECK(data == &owned && owned.released == 1);
    OK(th_collect(other));
    CHECK(owned.released == 2);
}

static void *count_up(void *integer) {
    for (int step = 0; step < 1000; step++) atomic_fetch_add((_Atomic uint64_t *)integer, 1);
    return NULL;
}

static void atomics(th_process *p, th_process *other) {
    th_term term, peer;
    uint64_t *mine, *theirs;
    size_t count;
    pthread_t thread;
    CHECK(th_make_atomics(p, SIZE_MAX, &term) == TH_LIMIT_EXCEEDED);
    OK(th_make_reference(p, &term));
    CHECK(th_get_atomics(p, term, &mine, &count) == TH_WRONG_TYPE);
    OK(th_make_atomics(p, 3, &term));
    OK(th_get_atomics(p, term, &mine, &count));
    OK(th_process_pid(other, &peer));
    OK(th_send(p, peer, term));
    OK(th_collect(p));
    OK(th_receive(other, &term));
    OK(th_get_atomics(other, term, &theirs, &count));
    CHECK(count == 3 && (uintptr_t)mine % 8 == 0 && pthread_create(&thread, NULL, count_up, &mine[2]) == 0);
    count_up(&theirs[2]);
    CHECK(pthread_join(thread, NULL) == 0 && mine[0] == 0 && mine[2] == 2000);
}

static void holdings(th_process *p, th_process *other) {
    static const uint8_t bytes[5000];
    th_term small, large;
    th_holding found[3] = {{0}};
    size_t count;
    OK(th_process_holdings(other, NULL, 0, &count));
    CHECK(count == 0);
    OK(th_make_binary(p, bytes, 100, &small));
    OK(th_make_binary(p, bytes, sizeof bytes, &large));
    OK(th_dictionary_put(p, TH_SMALL(1), small, &small));
    OK(th_dictionary_put(p, TH_SMALL(2), large, &large));
    OK(th_process_holdings(p, found, 1, &count));
    CHECK(count == 2 && found[0].viewed_bytes == sizeof bytes && found[0].capacity_bytes >= sizeof bytes);
    CHECK(found[0].cells == 1 && found[1].id == 0);
    OK(th_process_holdings(p, found, COUNT(found), &count));
    CHECK(found[1].viewed_bytes == 100 && found[1].id != found[0].id && found[2].id == 0);
}

static void heap_size(th_process *p, th_process *other) {
    th_process *both[] = {p, other};
    th_term term;
    OK(th_process_set_min_heap_words(p, 50000));
    for (size_t index = 0; index < COUNT(both); index++) {
        OK(th_make_float(both[index], 1.5, &term));
        OK(th_collect(both[index]));
    }
    CHECK(stats_of(p).charged_bytes >= 50000 * sizeof term && stats_of(other).charged_bytes < 1000 * sizeof term);
}

static void refused_memory_stays_the_callers(th_runtime *runtime) {
    static const uint8_t large[1 << 16];
    struct owned owned = {0};
    th_process *p;
    th_term term;
    OK(th_process_spawn_with(runtime, &(th_process_options){.max_heap_bytes = 8192}, &p));
    CHECK(th_adopt_binary(p, large, sizeof large, &owned, release, &term) == TH_LIMIT_EXCEEDED);
    CHECK(th_make_resource(p, 7, &owned, sizeof large, release, &term) == TH_LIMIT_EXCEEDED);
    OK(th_process_destroy(p));
    CHECK(owned.released == 0);
}

static void a_refused_message_can_be_thrown_away(th_runtime *runtime) {
    static const uint8_t large[1 << 16];
    th_process *p, *sender = spawn(runtime);
    th_term pid, term;
    bool discarded;
    OK(th_process_spawn_with(runtime, &(th_process_options){.max_heap_bytes = 8192}, &p));
    OK(th_process_pid(p, &pid));
    OK(th_make_binary(sender, large, sizeof large, &term));
    OK(th_send(sender, pid, term));
    OK(th_send(sender, pid, TH_ATOM_OK));
    CHECK(th_receive(p, &term) == TH_LIMIT_EXCEEDED);
    OK(th_discard_refused(p, &discarded));
    OK(th_receive(p, &term));
    CHECK(discarded && term == TH_ATOM_OK);
    OK(th_process_destroy(p));
    OK(th_process_destroy(sender));
}

static void a_refusal_asks_for_the_sweep_that_cures_it(void) {
    th_runtime *runtime;
    th_runtime_options options = {.max_memory_bytes = 1 << 20};
    th_term term;
    OK(th_runtime_create(TH_ABI_VERSION, sizeof(th_term), &options, &runtime));
    th_process *p = spawn(runtime);
    OK(th_make_resource(p, 0, NULL, 100000, NULL, &term));
    CHECK(th_make_resource(p, 0, NULL, 1000000, NULL, &term) == TH_LIMIT_EXCEEDED);
    OK(th_safepoint(p));
    OK(th_make_resource(p, 0, NULL, 1000000, NULL, &term));
    OK(th_process_destroy(p));
    OK(th_runtime_destroy(runtime));
}

static void every_collection_can_be_full(th_runtime *runtime) {
    th_process *p;
    th_term term;
    OK(th_process_spawn_with(runtime, &(th_process_options){.fullsweep_after = TH_NO_MINOR_COLLECTIONS}, &p));
    OK(th_make_float(p, 1.5, &term));
    OK(th_request_collection(p, false));
    OK(th_safepoint(p));
    CHECK(stats_of(p).full_collections == 1 && stats_of(p).minor_collections == 0);
    OK(th_process_destroy(p));
}

// How many steps collect a process with a long list, which must still be whole.
static int steps_to_collect(th_process *p) {
    enum { LENGTH = 100000 };
    th_term *list = &frame_of(p)->x[0], head;
    int steps = 0, length = 0;
    *list = TH_NIL;
    for (int number = 0; number < LENGTH; number++) {
        OK(th_make_cons(p, TH_SMALL(number), *list, list));
        if (number % 1000 == 0) OK(th_loop_head(p, 1));
    }
    for (bool more = true; more; steps++) OK(th_collect_step(p, &more));
    while (th_get_cons(p, *list, &head, list) == TH_OK) CHECK(head == TH_SMALL(LENGTH - ++length));
    CHECK(length == LENGTH);
    OK(th_process_destroy(p));
    return steps;
}

static void bounded_pauses_collect_in_steps(void) {
    th_runtime *runtime;
    th_runtime_options options = {.process.reserved[TH_BOUNDED_PAUSES] = 1};
    OK(th_runtime_create(TH_ABI_VERSION, sizeof(th_term), &options, &runtime));
    th_process *p = spawn(runtime);
    OK(th_process_set_bounded_pauses(p, false));
    CHECK(steps_to_collect(p) == 1 && steps_to_collect(spawn(runtime)) > 1);
    OK(th_runtime_destroy(runtime));
}

void test_processes(th_runtime *runtime) {
    void (*tests[])(th_process *, th_process *) = {shared_terms, roots, flags, messages, foreign_memory, atomics, holdings, heap_size};
    for (size_t index = 0; index < COUNT(tests); index++) {
        size_t before, after;
        OK(th_runtime_memory_bytes(runtime, &before));
        th_process *p = spawn(runtime), *other = spawn(runtime);
        tests[index](p, other);
        OK(th_process_destroy(p));
        OK(th_process_destroy(other));
        OK(th_runtime_memory_bytes(runtime, &after));
        CHECK(after == before || tests[index] == shared_terms);
    }
    refused_memory_stays_the_callers(runtime);
    a_refusal_asks_for_the_sweep_that_cures_it();
    a_refused_message_can_be_thrown_away(runtime);
    every_collection_can_be_full(runtime);
    if (!stress) bounded_pauses_collect_in_steps();
}
