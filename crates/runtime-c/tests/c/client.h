// What the files of the C client share.
#ifndef CLIENT_H
#define CLIENT_H

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "termheap.h"

#define CHECK(condition) ((condition) ? (void)0 : fail(__FILE__, __LINE__, #condition))
#define OK(call) CHECK((call) == TH_OK)
#define SHOWS(process, term, text) CHECK(shows(process, term, text))
#define COUNT(array) (sizeof(array) / sizeof *(array))

_Noreturn void fail(const char *file, int line, const char *what);
bool shows(th_process *process, th_term term, const char *text);
bool error_mentions(const char *text);
th_runtime *new_runtime(void);
th_process *spawn(th_runtime *runtime);
th_frame_state *frame_of(th_process *process);
th_stats stats_of(th_process *process);
th_term atom(th_process *process, const char *name);

// The stress mode of this run, or 0.
extern uint32_t stress;

void test_generated(th_runtime *runtime);
void test_terms(th_runtime *runtime);
void test_processes(th_runtime *runtime);
void test_events(th_runtime *runtime);
void test_segments(th_runtime *runtime);
void test_kinds(th_runtime *runtime);
void test_misuse(th_runtime *runtime);
th_status forget_a_reload(th_runtime *runtime);

#endif
