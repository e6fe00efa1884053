// A program of ABI version 1 meets only the kinds of cell that this version has, however a term was made.

#include "client.h"

enum { ENTRIES = 100, TREE_ROOT = 3, NODE_KEYS = 3 };

// Reads a term's cells as generated code may, and gives how many nodes of maps it has.
static size_t nodes_in(th_term term) {
    const th_term *cell = TH_CELL(term);
    if (TH_IS_LIST(term)) return nodes_in(cell[0]) + nodes_in(cell[1]);
    if (!TH_IS_BOXED(term)) return 0;
    th_term kind = (cell[0] & ((1 << TH_COUNT_SHIFT) - 1)) >> TH_KIND_SHIFT;
    size_t last = cell[0] >> TH_COUNT_SHIFT, nodes = kind == TH_KIND_MAP_NODE;
    CHECK(kind < TH_KIND_FILLER);
    size_t first = kind == TH_KIND_TUPLE || kind == TH_KIND_MAP ? 1
                   : kind == TH_KIND_TREE_MAP                   ? TREE_ROOT
                   : kind == TH_KIND_MAP_NODE                   ? NODE_KEYS
                                                                : last + 1;
    for (size_t index = first; index <= last; index++) nodes += nodes_in(cell[index]);
    return nodes;
}

// A list of the maps that a Rust program could get other kinds for: large ones whose keys are not small
// integers, and small ones with the same keys.
static th_term maps(th_process *p) {
    th_term entries[2 * ENTRIES], all[8], key, list;
    char name[32];
    for (size_t index = 0; index < ENTRIES; index++) {
        size_t len = (size_t)snprintf(name, sizeof name, "a long prefix %zu", index);
        OK(th_make_binary(p, (const uint8_t *)name, len, &entries[2 * index]));
        entries[2 * index + 1] = TH_SMALL(index);
    }
    OK(th_make_map(p, entries, ENTRIES, &all[0]));
    OK(th_make_map(p, NULL, 0, &all[1]));
    OK(th_make_map(p, NULL, 0, &all[2]));
    for (size_t index = 0; index < ENTRIES; index++) {
        OK(th_map_insert(p, all[1], entries[2 * index], TH_NIL, &all[1]));
        OK(th_make_float(p, (double)index, &key));
        OK(th_map_insert_owned(p, all[2], key, TH_NIL, &all[2]));
    }
    OK(th_map_merge(p, all[1], all[2], &all[3]));
    OK(th_map_update_many(p, all[1], entries, 50, &all[4]));
    for (size_t index = 5; index < COUNT(all); index++) OK(th_make_map(p, entries, 20, &all[index]));
    OK(th_make_list(p, all, COUNT(all), TH_NIL, &list));
    return list;
}

void test_kinds(th_runtime *runtime) {
    th_process *p = spawn(runtime), *other = spawn(runtime);
    th_term made = maps(p), ways[4], pid, encoded;
    const uint8_t *bytes;
    size_t len;
    OK(th_encode(p, made, 0, 0, &encoded));
    OK(th_get_binary(p, encoded, &bytes, &len));
    OK(th_decode(other, bytes, len, 0, 0, &ways[0], &len));
    OK(th_process_pid(other, &pid));
    OK(th_send(p, pid, made));
    OK(th_receive(other, &ways[1]));
    OK(th_make_literal(p, made, &ways[2]));
    OK(th_persistent_put(p, TH_NIL, made));
    OK(th_persistent_get(other, TH_NIL, &ways[3]));
    // Five of the maps have at least 100 entries, and a node has at most 16.
    CHECK(nodes_in(made) >= 35);
    for (size_t index = 0; index < COUNT(ways); index++) CHECK(nodes_in(ways[index]) >= 35);
    OK(th_process_destroy(p));
    OK(th_process_destroy(other));
}
