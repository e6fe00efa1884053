// A client of the C ABI. Usage: client STRESS [forgetful]

#include "client.h"

uint32_t stress;

static const char *last_error(void) {
    static char message[256];
    return th_error_message(message, sizeof message) == TH_OK ? message : "";
}

void fail(const char *file, int line, const char *what) {
    fprintf(stderr, "%s:%d: failed: %s\nthe latest error was: %s\n", file, line, what, last_error());
    exit(1);
}

bool shows(th_process *process, th_term term, const char *text) {
    char printed[512];
    bool whole;
    OK(th_print(process, term, printed, sizeof printed, &whole));
    if (whole && strcmp(printed, text) == 0) return true;
    fprintf(stderr, "the term is %s\n", printed);
    return false;
}

bool error_mentions(const char *text) { return strstr(last_error(), text) != NULL; }

th_runtime *new_runtime(void) {
    th_runtime_options options = {.process.stress = stress, .node_name = "c@host", .node_creation = 7};
    th_runtime *runtime;
    OK(th_runtime_create(TH_ABI_VERSION, sizeof(th_term), &options, &runtime));
    return runtime;
}

th_process *spawn(th_runtime *runtime) {
    th_process *process;
    OK(th_process_spawn(runtime, &process));
    return process;
}

th_frame_state *frame_of(th_process *process) {
    th_frame_state *frame;
    OK(th_process_frame(process, &frame));
    return frame;
}

th_stats stats_of(th_process *process) {
    th_stats stats;
    OK(th_process_stats(process, &stats));
    return stats;
}

th_term atom(th_process *process, const char *name) {
    th_term term;
    OK(th_make_atom(process, name, strlen(name), &term));
    return term;
}

int main(int argc, char **argv) {
    CHECK(argc > 1);
    stress = (uint32_t)atoi(argv[1]);
    th_runtime *runtime = new_runtime();
    if (argc > 2) {
        th_status status = forget_a_reload(runtime);
        puts(status == TH_OK ? "unnoticed" : status == TH_CORRUPT_HEAP ? last_error() : "another error");
    } else {
        test_generated(runtime);
        test_terms(runtime);
        test_processes(runtime);
        test_events(runtime);
        test_segments(runtime);
        test_kinds(runtime);
        test_misuse(runtime);
        printf("passed with words of %zu bytes\n", sizeof(th_term));
    }
    OK(th_runtime_destroy(runtime));
    return 0;
}
