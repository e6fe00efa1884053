// Every kind of term, made and read through the library.

#include "client.h"

static bool is(th_process *p, th_term term, th_type expected) {
    th_type type;
    OK(th_type_of(p, term, &type));
    return type == expected;
}

static int32_t order(th_process *p, th_term left, th_term right) {
    int32_t sign;
    OK(th_compare(p, left, right, &sign));
    return sign;
}

static void scalars(th_process *p) {
    th_term term, one;
    int64_t integer;
    OK(th_make_integer(p, INT64_MIN, &term));
    OK(th_get_integer(p, term, &integer));
    CHECK(integer == INT64_MIN && is(p, term, TH_TYPE_INTEGER));
    OK(th_make_integer(p, TH_MIN_SMALL, &term));
    CHECK(term == TH_SMALL(TH_MIN_SMALL));

    uint8_t magnitude[9] = {1, [8] = 1}, copy[3] = {9, 9, 9};
    bool negative;
    size_t len;
    OK(th_make_big_integer(p, true, magnitude, sizeof magnitude, &term));
    SHOWS(p, term, "-18446744073709551617");
    OK(th_get_big_integer(p, term, &negative, copy, 2, &len));
    CHECK(negative && len == 9 && memcmp(copy, "\1\0\11", 3) == 0);
    CHECK(th_get_integer(p, term, &integer) == TH_WRONG_TYPE);

    int32_t sign;
    OK(th_make_float(p, 1.0, &one));
    OK(th_compare_arithmetic(p, TH_SMALL(1), one, &sign));
    CHECK(sign == 0 && order(p, TH_SMALL(1), one) == -1 && is(p, one, TH_TYPE_FLOAT));

    const char *name;
    OK(th_get_atom(p, atom(p, "h\xc3\xa9"), &name, &len));
    CHECK(len == 3 && memcmp(name, "h\xc3\xa9", 3) == 0 && atom(p, "ok") == TH_ATOM_OK);
}

static void compounds(th_process *p) {
    th_term items[] = {TH_SMALL(1), TH_ATOM_OK}, tuple, term, head, tail;
    const th_term *elements;
    size_t count, definition;
    OK(th_make_tuple(p, NULL, 0, &term));
    CHECK(term == TH_EMPTY_TUPLE);
    OK(th_make_tuple(p, items, 2, &tuple));
    OK(th_set_element(p, tuple, 0, tuple, &term));
    OK(th_get_tuple(p, term, &elements, &count));
    CHECK(count == 2 && elements[0] == tuple && is(p, term, TH_TYPE_TUPLE));
    OK(th_make_list(p, items, 2, tuple, &term));
    OK(th_make_cons(p, TH_NIL, term, &term));
    SHOWS(p, term, "[[],1,ok|{1,ok}]");
    OK(th_get_cons(p, term, &head, &tail));
    CHECK(is(p, head, TH_TYPE_NIL) && is(p, tail, TH_TYPE_CONS));

    char cut[5];
    bool whole;
    OK(th_print(p, term, cut, sizeof cut, &whole));
    CHECK(!whole && strcmp(cut, "[[],") == 0);
    uint64_t hashes[3];
    OK(th_make_tuple(p, items, 2, &head));
    OK(th_hash(p, tuple, &hashes[0]));
    OK(th_hash(p, head, &hashes[1]));
    OK(th_hash(p, term, &hashes[2]));
    CHECK(hashes[0] == hashes[1] && hashes[0] != hashes[2]);

    th_fun fun;
    OK(th_define_export(p, atom(p, "lists"), atom(p, "map"), 2, 5, &definition));
    OK(th_make_fun(p, definition, NULL, 0, &term));
    OK(th_get_fun(p, term, &fun));
    CHECK(fun.is_export && fun.host == 5 && fun.arity == 2 && fun.definition == definition);
    SHOWS(p, term, "fun lists:map/2");

    th_record record;
    th_term fields[] = {atom(p, "x"), atom(p, "y")};
    OK(th_define_record(p, atom(p, "geo"), atom(p, "point"), true, fields, 2, &definition));
    OK(th_make_record(p, definition, items, 2, &term));
    OK(th_get_record(p, term, &record));
    CHECK(record.exported && record.count == 2 && record.fields[1] == fields[1] && record.values[1] == TH_ATOM_OK);
    SHOWS(p, term, "#geo:point{x = 1,y = ok}");
}

static void identifiers(th_process *p) {
    th_term term;
    uint64_t numbers[2];
    for (int index = 0; index < 2; index++) {
        OK(th_make_reference(p, &term));
        OK(th_get_reference(p, term, &numbers[index]));
    }
    CHECK(numbers[0] != numbers[1] && is(p, term, TH_TYPE_REFERENCE));
    OK(th_make_port(p, &term));
    CHECK(is(p, term, TH_TYPE_PORT));
    for (size_t kind = TH_EXTERNAL_PID; kind <= TH_EXTERNAL_REFERENCE; kind++) {
        th_external made = {kind, atom(p, "far@away"), 9, 2, {3, 4}}, read;
        OK(th_make_external(p, &made, &term));
        OK(th_get_external(p, term, &read));
        CHECK(read.kind == kind && read.node == made.node && read.creation == 9 && read.count == 2);
        CHECK(memcmp(read.numbers, made.numbers, sizeof made.numbers) == 0);
        for (made.count = 0; made.count <= 6; made.count += 6) CHECK(th_make_external(p, &made, &term) == TH_BAD_ARGUMENT);
    }
}

static void maps(th_process *p) {
    th_term entries[] = {TH_SMALL(2), TH_NIL, TH_SMALL(1), TH_NIL, TH_SMALL(2), TH_ATOM_OK}, small, map, key, value;
    OK(th_make_map(p, entries, 3, &small));
    OK(th_map_insert(p, small, TH_SMALL(3), TH_NIL, &map));
    OK(th_map_update(p, map, TH_SMALL(1), TH_ATOM_TRUE, &map));
    OK(th_map_remove(p, map, TH_SMALL(2), &map));
    SHOWS(p, map, "#{1 => true,3 => []}");
    OK(th_map_merge(p, map, small, &map));
    SHOWS(p, map, "#{1 => [],2 => ok,3 => []}");
    CHECK(th_map_update(p, map, TH_NIL, TH_NIL, &map) == TH_NO_SUCH_KEY);
    th_term changes[] = {TH_SMALL(3), TH_ATOM_FALSE, TH_SMALL(1), TH_ATOM_TRUE, TH_SMALL(4), TH_NIL};
    CHECK(th_map_update_many(p, map, changes, 3, &small) == TH_NO_SUCH_KEY);
    OK(th_map_update_many(p, map, changes, 2, &small));
    SHOWS(p, small, "#{1 => true,2 => ok,3 => false}");
    SHOWS(p, map, "#{1 => [],2 => ok,3 => []}");

    th_term *owned = &frame_of(p)->x[0];
    *owned = map;
    for (int number = 1; number <= 100; number++) {
        OK(th_loop_head(p, 1));
        OK(th_map_insert_owned(p, *owned, TH_SMALL(number), TH_SMALL(-number), owned));
    }
    OK(th_map_update_owned(p, *owned, TH_SMALL(100), TH_NIL, owned));
    size_t words = stats_of(p).used_words, size;
    OK(th_map_update_owned(p, *owned, TH_SMALL(100), TH_ATOM_OK, owned));
    CHECK(stats_of(p).used_words == words);
    OK(th_map_remove_owned(p, *owned, TH_SMALL(1), owned));
    OK(th_collect(p));
    OK(th_map_len(p, *owned, &size));
    OK(th_map_entry(p, *owned, 98, &key, &value));
    CHECK(size == 99 && key == TH_SMALL(100) && value == TH_ATOM_OK);
    CHECK(th_map_entry(p, *owned, 99, &key, &value) == TH_BAD_ARGUMENT);
    OK(th_map_get(p, *owned, TH_SMALL(1), &key));
    OK(th_map_get(p, *owned, TH_SMALL(50), &value));
    CHECK(key == TH_NONE && value == TH_SMALL(-50));
}

static void binaries(th_process *p) {
    th_term term;
    const uint8_t *bytes;
    uint8_t copy[2];
    size_t len;
    OK(th_make_bitstring(p, (const uint8_t *)"\xff", 1, &term));
    CHECK(th_get_binary(p, term, &bytes, &len) == TH_WRONG_TYPE);
    OK(th_append_bits(p, term, (const uint8_t *)"\3", 7, &term));
    SHOWS(p, term, "<<129>>");
    for (int step = 0; step < 50; step++) OK(th_append_bits(p, term, (const uint8_t *)"ab", 16, &term));
    OK(th_get_binary(p, term, &bytes, &len));
    CHECK(len == 101 && bytes[100] == 'b');
    CHECK(th_slice_bits(p, term, SIZE_MAX, 2, &term) == TH_BAD_ARGUMENT);
    OK(th_slice_bits(p, term, 7, 10, &term));
    OK(th_get_bitstring(p, term, copy, sizeof copy, &len));
    CHECK(len == 10 && copy[0] == 0xb0 && copy[1] == 0x80 && is(p, term, TH_TYPE_BITSTRING));
}

static void external_terms(th_process *p) {
    static const uint8_t encoded[] = {131, 104, 2, 119, 3, 'n', 'e', 'w', 97, 42, 0}, zeros[20000];
    th_term term, binary, again;
    const uint8_t *bytes;
    size_t len, used;
    CHECK(th_decode(p, encoded, 10, TH_DECODE_EXISTING_ATOMS, 0, &term, &used) == TH_BAD_ENCODING);
    CHECK(th_decode(p, encoded, 11, 0, 0, &term, &used) == TH_BAD_ENCODING && error_mentions("offset 10"));
    OK(th_decode(p, encoded, 11, TH_DECODE_PREFIX, 0, &term, &used));
    SHOWS(p, term, "{new,42}");
    OK(th_encode(p, term, 0, 0, &binary));
    OK(th_get_binary(p, binary, &bytes, &len));
    CHECK(used == 10 && len == 10 && memcmp(bytes, encoded, len) == 0);

    OK(th_make_binary(p, zeros, sizeof zeros, &term));
    CHECK(th_encode(p, term, 0, 100, &binary) == TH_LIMIT_EXCEEDED);
    size_t held = stats_of(p).off_heap_bytes;
    OK(th_encode(p, term, 1, 0, &binary));
    CHECK(stats_of(p).off_heap_bytes < held + 1000);
    OK(th_encode(p, term, 6, 0, &binary));
    OK(th_get_binary(p, binary, &bytes, &len));
    CHECK(len < 100 && th_decode(p, bytes, len, 0, 100, &again, &used) == TH_LIMIT_EXCEEDED);
    OK(th_decode(p, bytes, len, 0, 0, &again, &used));
    CHECK(order(p, term, again) == 0);
}

void test_terms(th_runtime *runtime) {
    void (*tests[])(th_process *) = {scalars, compounds, identifiers, maps, binaries, external_terms};
    for (size_t index = 0; index < COUNT(tests); index++) {
        th_process *p = spawn(runtime);
        tests[index](p);
        OK(th_verify(p));
        OK(th_process_destroy(p));
    }
}
