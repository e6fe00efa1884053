// What a compiler would generate: inline allocation and frames, safepoints, reloads and literals.
// A function takes its arguments in registers. It returns a term, or TH_NONE to fail.

#include "client.h"

typedef th_frame_state *context;

#define PROCESS(c) ((th_process *)(c)->handle)
#define SLOT(c, index) ((c)->stack_top[1 + (index)])
#define TRY(call) do { if ((status = (call)) != TH_OK) return TH_NONE; } while (0)

// Why the latest service failed.
static th_status status;
static int handlers_run;

static th_literal_cache cache;
static const uint8_t literals[] = {
#include "literals.inc"
};

static const th_term *constants(context c) {
    const th_term *words = NULL;
    if (cache.owner == c->runtime_id) return cache.constants;
    OK(th_module_constants(PROCESS(c), &cache, &words));
    return words;
}

static th_status allocate(context c, size_t words, th_term **cell) {
    if ((uintptr_t)c->heap_limit - (uintptr_t)c->heap_top < words * sizeof(th_term))
        return th_allocate(PROCESS(c), words, cell);
    *cell = c->heap_top;
    c->heap_top += words;
    return TH_OK;
}

static th_status enter(context c, size_t live, uint16_t terms) {
    if (c->collection_wanted || c->stack_top - c->stack_limit < 1 + terms)
        return th_enter_function(PROCESS(c), live, terms, 0);
    c->stack_top -= 1 + terms;
    c->stack_top[0] = TH_DESCRIPTOR(terms, 0);
    for (int slot = 0; slot < terms; slot++) SLOT(c, slot) = TH_NIL;
    return TH_OK;
}

static th_status loop_head(context c, size_t live) {
    return c->collection_wanted ? th_loop_head(PROCESS(c), live) : TH_OK;
}

static th_term pair(context c, th_term left, th_term right) {
    th_term *cell;
    TRY(allocate(c, 3, &cell));
    cell[0] = TH_HEADER(TH_KIND_TUPLE, 2), cell[1] = left, cell[2] = right;
    return TH_BOXED(cell);
}

// tree(0) -> {[], []}; tree(D) -> {tree(D - 1), tree(D - 1)}.
static th_term tree(context c) {
    TRY(enter(c, 1, 1));
    intptr_t depth = TH_SMALL_VALUE(c->x[0]);
    th_term right = TH_NIL;
    for (int side = 0; depth > 0 && side < 2; side++) {
        SLOT(c, 0) = right;
        c->x[0] = TH_SMALL(depth - 1);
        if ((right = tree(c)) == TH_NONE) return TH_NONE;
    }
    th_term left = SLOT(c, 0);
    c->stack_top += 2;
    return pair(c, left, right);
}

static long nodes(th_term tree) {
    return tree == TH_NIL ? 0 : 1 + nodes(TH_CELL(tree)[1]) + nodes(TH_CELL(tree)[2]);
}

// halves(0, _, Acc) -> Acc; halves(N, Def, Acc) -> X = N / 2, halves(N - 1, Def, [fun() -> X end | Acc]).
static th_term halves(context c, intptr_t n, size_t definition) {
    enum { FLOAT = 1 + sizeof(double) / sizeof(th_term), CLOSURE = 3, CONS = 2 };
    for (; n > 0; n--) {
        th_term *cell;
        double half = (double)n / 2;
        TRY(loop_head(c, 1));
        TRY(allocate(c, FLOAT + CLOSURE + CONS, &cell));
        th_term *closure = cell + FLOAT, *cons = closure + CLOSURE;
        cell[0] = TH_HEADER(TH_KIND_FLOAT, FLOAT - 1);
        memcpy(cell + 1, &half, sizeof half);
        closure[0] = TH_HEADER(TH_KIND_FUN_CLOSURE, 2), closure[1] = definition, closure[2] = TH_BOXED(cell);
        cons[0] = TH_BOXED(closure), cons[1] = c->x[0];
        c->x[0] = TH_LIST(cons);
    }
    return c->x[0];
}

// raise(0) -> throw({ok, []}); raise(N) -> [raise(N - 1)].
static th_term raise_deep(context c, int depth) {
    TRY(enter(c, 0, 3));
    if (depth > 0) return raise_deep(c, depth - 1);
    c->failure = pair(c, TH_ATOM_OK, TH_NIL);
    return TH_NONE;
}

// guarded(D) -> catch if D > 0 -> tree(D); true -> raise(40) end.
static th_term guarded(context c) {
    TRY(enter(c, 1, 0));
    size_t depth = (size_t)(c->stack_base - c->stack_top);
    th_term result = TH_SMALL_VALUE(c->x[0]) > 0 ? tree(c) : raise_deep(c, 40);
    if (result == TH_NONE) {
        if (c->failure == TH_NONE) return TH_NONE;
        handlers_run++;
        TRY(th_cut(PROCESS(c), depth));
        result = c->failure, c->failure = TH_NONE;
    }
    TRY(th_leave_function(PROCESS(c), 0));
    return result;
}

static void allocation_and_safepoints(th_process *p) {
    context c = frame_of(p);
    CHECK(c->version == TH_ABI_VERSION && PROCESS(c) == p);
    c->x[0] = TH_SMALL(7);
    CHECK(nodes(tree(c)) == 255 && c->stack_top == c->stack_base);
    th_stats stats = stats_of(p);
    CHECK(stats.minor_collections + stats.full_collections >= (stress ? 200 : 1));

    size_t definition;
    OK(th_define_fun(p, atom(p, "m"), atom(p, "f"), 0, 1, 1234, &definition));
    CHECK(*(const uint64_t *)definition == 1234);
    c->x[0] = TH_NIL;
    double sum = 0;
    for (th_term list = halves(c, 100, definition); list != TH_NIL; list = TH_CELL(list)[1]) {
        th_fun fun;
        double half;
        OK(th_get_fun(p, TH_CELL(list)[0], &fun));
        OK(th_get_float(p, fun.captured[0], &half));
        sum += half;
    }
    CHECK(sum == 2525);

    OK(th_push_frame(p, 1, 2));
    OK(th_reserve_stack(p, 1000));
    CHECK(c->stack_top - c->stack_limit >= 1000);
    c->x[0] = pair(c, TH_SMALL(1), TH_NIL);
    OK(th_tail_call(p, 1, 0, 1));
    CHECK(c->stack_base - c->stack_top == 2 && c->stack_top[0] == TH_DESCRIPTOR(0, 1));
    OK(th_leave_function(p, 1));
    SHOWS(p, c->x[0], "{1,[]}");
    OK(th_verify(p));
}

static void failure_and_exhaustion(th_runtime *runtime, th_process_options options, const char *limit) {
    th_process *p;
    OK(th_process_spawn_with(runtime, &options, &p));
    context c = frame_of(p);
    OK(th_push_frame(p, 1, 0));
    th_term kept = pair(c, TH_ATOM_TRUE, TH_NIL);
    SLOT(c, 0) = kept;

    handlers_run = 0;
    c->x[0] = TH_SMALL(0);
    SHOWS(p, guarded(c), "{ok,[]}");
    c->x[0] = TH_SMALL(200);
    CHECK(guarded(c) == TH_NONE && status == TH_LIMIT_EXCEEDED && error_mentions(limit));
    OK(th_unwind(p, 2));
    CHECK(handlers_run == 1 && c->stack_base - c->stack_top == 2);

    c->x[0] = TH_SMALL(3);
    CHECK(nodes(guarded(c)) == 15);
    SHOWS(p, SLOT(c, 0), "{true,[]}");
    OK(th_process_destroy(p));
}

static void read_literals(th_runtime *runtime, bool claims) {
    th_process *p = spawn(runtime);
    const th_term *words;
    CHECK(th_module_constants(p, &cache, &words) == TH_WRONG_OWNER);
    CHECK(th_module_register(runtime, &cache, literals, sizeof literals - 1) == TH_BAD_ENCODING);
    OK(th_module_register(runtime, &cache, literals, sizeof literals));
    context c = frame_of(p);
    CHECK((cache.owner == c->runtime_id) == claims);
    words = constants(c);
    CHECK(TH_IS_SMALL(words[0]) == (sizeof(th_term) == 8));
    c->x[0] = pair(c, words[0], words[1]);
    OK(th_loop_head(p, 1));
    OK(th_collect(p));
    SHOWS(p, c->x[0], "{1099511627776,#{k => [1.5,<<104,105>>]}}");
    CHECK(TH_CELL(c->x[0])[2] == words[1]);
    OK(th_process_destroy(p));
}

void test_generated(th_runtime *runtime) {
    th_process *p = spawn(runtime);
    allocation_and_safepoints(p);
    OK(th_process_destroy(p));

    size_t word = sizeof(th_term);
    failure_and_exhaustion(runtime, (th_process_options){.max_heap_bytes = 1000 * word, .stress = stress}, "heap");
    failure_and_exhaustion(runtime, (th_process_options){.max_stack_bytes = 300 * word, .stress = stress}, "stack");

    th_runtime *second = new_runtime();
    read_literals(runtime, true);
    read_literals(second, false);
    OK(th_runtime_destroy(second));
}

// Keeps a term in a C variable across a safepoint. That goes unnoticed until one really collects.
th_status forget_a_reload(th_runtime *runtime) {
    th_process *p = spawn(runtime);
    context c = frame_of(p);
    th_term stale = c->x[0] = pair(c, TH_NIL, TH_NIL);
    OK(loop_head(c, 1));
    c->x[0] = pair(c, stale, TH_NIL);
    th_status outcome = loop_head(c, 1);
    OK(th_process_destroy(p));
    return outcome;
}
