// Mistakes that get an error and change nothing.

#include <math.h>

#include "client.h"

static void another_abi(void) {
    th_runtime_options options = {0};
    th_runtime *runtime = NULL;
    CHECK(th_runtime_create(TH_ABI_VERSION + 1, sizeof(th_term), &options, &runtime) == TH_ABI_MISMATCH);
    CHECK(th_runtime_create(TH_ABI_VERSION, 12 - sizeof(th_term), &options, &runtime) == TH_ABI_MISMATCH);
    options.process.stress = 9;
    CHECK(th_runtime_create(TH_ABI_VERSION, sizeof(th_term), &options, &runtime) == TH_BAD_ARGUMENT);
    CHECK(runtime == NULL);
    char cut[6];
    OK(th_error_message(cut, sizeof cut));
    CHECK(strcmp(cut, "there") == 0);
}

static void bad_arguments(th_runtime *runtime, th_process *p) {
    th_term term = TH_NONE, *cell;
    th_process *none;
    CHECK(th_runtime_create(TH_ABI_VERSION, sizeof(th_term), NULL, &runtime) == TH_NULL_POINTER);
    CHECK(th_process_spawn(NULL, &none) == TH_NULL_POINTER);
    CHECK(th_process_spawn(runtime, NULL) == TH_NULL_POINTER);
    CHECK(th_collect(NULL) == TH_NULL_POINTER);
    CHECK(th_make_float(p, 1.5, NULL) == TH_NULL_POINTER);
    CHECK(th_make_tuple(p, NULL, 2, &term) == TH_NULL_POINTER);
    CHECK(th_module_register(runtime, NULL, NULL, 0) == TH_NULL_POINTER);
    CHECK(th_make_tuple(p, &term, SIZE_MAX, &term) == TH_BAD_ARGUMENT);
    CHECK(th_make_float(p, NAN, &term) == TH_BAD_ARGUMENT);
    CHECK(th_make_atom(p, "\xff", 1, &term) == TH_BAD_ARGUMENT);
    CHECK(th_allocate(p, 0, &cell) == TH_BAD_ARGUMENT);
    CHECK(th_leave_function(p, 0) == TH_BAD_ARGUMENT);
    CHECK(th_loop_head(p, TH_REGISTERS + 1) == TH_BAD_ARGUMENT);
    CHECK(th_map_get(p, TH_NIL, TH_NIL, &term) == TH_WRONG_TYPE && error_mentions("a map"));
    CHECK(term == TH_NONE && stats_of(p).used_words == 0);
    th_status huge = th_allocate(p, SIZE_MAX, &cell);
    CHECK(huge == TH_OUT_OF_MEMORY || huge == TH_LIMIT_EXCEEDED);
}

static void stale_handles(th_process *foreigner) {
    th_runtime *runtime = new_runtime();
    th_process *ended = spawn(runtime), *p;
    th_term pid;
    OK(th_process_pid(ended, &pid));
    OK(th_process_destroy(ended));
    p = spawn(runtime);
    CHECK(p != ended && th_collect(ended) == TH_EXPIRED_CONTEXT && th_process_destroy(ended) == TH_EXPIRED_CONTEXT);
    CHECK(th_collect((th_process *)runtime) == TH_EXPIRED_CONTEXT);
    CHECK(th_send(p, pid, TH_NIL) == TH_PROCESS_ENDED);
    th_status foreign = th_send(foreigner, pid, TH_NIL);
    CHECK(foreign != TH_OK && foreign != TH_PROCESS_ENDED && th_send_with(foreigner, pid, TH_NIL, 0) == foreign);

    OK(th_runtime_destroy(runtime));
    CHECK(th_runtime_destroy(runtime) == TH_EXPIRED_CONTEXT);
    CHECK(th_process_spawn(runtime, &ended) == TH_EXPIRED_CONTEXT);
    SHOWS(p, atom(p, "outlives"), "outlives");
    OK(th_process_destroy(p));
}

static void nothing_may_move(th_process *p) {
    bool ready;
    th_stats before = stats_of(p);
    OK(th_request_collection(p, false));
    th_status refused[] = {th_safepoint(p),      th_collect(p),           th_hibernate(p),      th_loop_head(p, 0),
                           th_enter_function(p, 0, 1, 0), th_tail_call(p, 0, 1, 0), th_wait(p, 0, &ready),
                           th_collect_step(p, &ready)};
    for (size_t index = 0; index < COUNT(refused); index++) CHECK(refused[index] == TH_UNSAFE_POINT);
    th_stats after = stats_of(p);
    CHECK(after.used_words == before.used_words && after.stack_words == before.stack_words);
    CHECK(after.minor_collections == before.minor_collections && after.full_collections == before.full_collections);
}

static void unsafe_points(th_process *p) {
    th_term *kept, *dropped;
    OK(th_reserve(p, 4, &kept));
    OK(th_reserve(p, 10, &dropped));
    kept[0] = TH_HEADER(TH_KIND_TUPLE, 1), kept[1] = TH_ATOM_OK;
    OK(th_rollback(p, dropped));
    CHECK(th_commit(p, dropped) == TH_BAD_ARGUMENT && stats_of(p).used_words == 4);
    nothing_may_move(p);
    OK(th_commit(p, kept));

    OK(th_critical_begin(p));
    nothing_may_move(p);
    OK(th_critical_end(p));
    CHECK(th_critical_end(p) == TH_BAD_ARGUMENT);
    frame_of(p)->x[0] = TH_BOXED(kept);
    OK(th_loop_head(p, 1));
    SHOWS(p, frame_of(p)->x[0], "{ok}");

    OK(th_critical_begin(p));
    OK(th_reserve(p, 2, &dropped));
    dropped[0] = TH_HEADER(TH_KIND_TUPLE, 1);
    OK(th_unwind(p, 0));
    OK(th_verify(p));
    OK(th_safepoint(p));
}

static void wrong_words(th_process *p, th_process *other) {
    th_term own, foreign, items[] = {TH_NIL, TH_NIL};
    OK(th_make_tuple(p, items, 2, &own));
    OK(th_make_tuple(other, items, 2, &foreign));
    OK(th_admit(p, own));
    th_term words[] = {TH_NONE, foreign, TH_LIST(TH_CELL(own)), TH_BOXED(16), (th_term)-1 << TH_ATOM_SHIFT | TH_TAG_ATOM};
    for (size_t index = 0; index < COUNT(words); index++) {
        CHECK(th_admit(p, words[index]) == TH_CORRUPT_HEAP);
#ifdef ADMISSION
        CHECK(th_make_cons(p, words[index], TH_NIL, &own) == TH_CORRUPT_HEAP);
        CHECK(th_make_tuple(p, &words[index], 1, &own) == TH_CORRUPT_HEAP);
        CHECK(th_make_fun(p, words[index], NULL, 0, &own) == TH_CORRUPT_HEAP);
#endif
    }
    CHECK(th_admit(p, TH_LIST(TH_CELL(own) + 1)) == TH_CORRUPT_HEAP);
}

static th_status spawn_with(th_runtime *runtime, size_t index, size_t value, th_process **p) {
    th_process_options options = {.max_heap_bytes = 1 << 16};
    options.reserved[index] = value;
    return th_process_spawn_with(runtime, &options, p);
}

static void further_limits(th_runtime *runtime) {
    static const uint8_t bytes[5000];
    th_process *p;
    th_term term, pid;
    th_root root;
    th_status status;
    CHECK(spawn_with(runtime, TH_BOUNDED_PAUSES + 1, 1, &p) == TH_BAD_ARGUMENT);
    CHECK(spawn_with(runtime, TH_BOUNDED_PAUSES, 2, &p) == TH_BAD_ARGUMENT);
    CHECK(spawn_with(runtime, TH_MAX_LIVE_PERCENT, 101, &p) == TH_BAD_ARGUMENT);

    OK(spawn_with(runtime, TH_MAX_TABLE_BYTES, 4096, &p));
    for (int count = 0; (status = th_root_create(p, TH_NIL, &root)) == TH_OK; count++) CHECK(count < 1024);
    CHECK(status == TH_LIMIT_EXCEEDED);
    OK(th_process_destroy(p));

    OK(spawn_with(runtime, TH_MAX_MAILBOX_BYTES, 8000, &p));
    OK(th_process_pid(p, &pid));
    OK(th_make_binary(p, bytes, sizeof bytes, &term));
    OK(th_send(p, pid, term));
    CHECK(th_send(p, pid, term) == TH_LIMIT_EXCEEDED);
    OK(th_process_destroy(p));

    // The list would fit the budget, but not a tenth of it.
    OK(spawn_with(runtime, TH_MAX_LIVE_PERCENT, 10, &p));
    th_term *list = &frame_of(p)->x[0];
    *list = TH_NIL;
    for (size_t count = 0; (status = th_make_cons(p, TH_NIL, *list, list)) == TH_OK; count++) {
        CHECK(count * 2 * sizeof term < 3 << 14);
        if (count % 50 == 0) OK(th_request_collection(p, true));
        OK(th_loop_head(p, 1));
    }
    CHECK(status == TH_LIMIT_EXCEEDED);
    OK(th_process_destroy(p));
}

void test_misuse(th_runtime *runtime) {
    th_process *p = spawn(runtime), *other = spawn(runtime);
    another_abi();
    bad_arguments(runtime, p);
    stale_handles(p);
    unsafe_points(p);
    wrong_words(p, other);
    further_limits(runtime);
    OK(th_process_destroy(p));
    OK(th_process_destroy(other));
}
