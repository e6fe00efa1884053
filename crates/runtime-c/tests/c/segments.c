// Matching bits. Each value is what OTP gives for the same pattern.

#include "client.h"

static const struct {
    const char *bytes;
    size_t bits, offset;
    uint32_t segment;
    size_t size;
    // Null if it does not match.
    const char *value;
    size_t next;
} cases[] = {
    {"\x12\xff", 16, 4, TH_SEGMENT_UNSIGNED, 12, "767", 16},
    {"\x12\xff", 16, 0, TH_SEGMENT_SIGNED + TH_SEGMENT_LITTLE, 16, "-238", 16},
    {"\x12\xff", 16, 4, TH_SEGMENT_UNSIGNED, 13, NULL, 4},
    {"\x12\xff", 16, 4, TH_SEGMENT_SIGNED, SIZE_MAX, NULL, 4},
    {"\x01\0\0\0\0\0\0\0\0", 72, 0, TH_SEGMENT_UNSIGNED, 72, "18446744073709551616", 72},
    {"\x3e\x00", 16, 0, TH_SEGMENT_FLOAT, 16, "1.5", 16},
    {"\0\0\xc0\x3f", 32, 0, TH_SEGMENT_FLOAT + TH_SEGMENT_LITTLE, 32, "1.5", 32},
    {"\x7f\x80\0\0", 32, 0, TH_SEGMENT_FLOAT, 32, NULL, 0},
    {"\x12\xff", 16, 4, TH_SEGMENT_BITS, 9, "<<47,1:1>>", 13},
    {"\x12\xff", 16, 8, TH_SEGMENT_REST, 8, "<<255>>", 16},
    {"\x12\xff", 16, 4, TH_SEGMENT_REST, 8, NULL, 4},
    {"\x12\xff", 16, 16, TH_SEGMENT_REST, 1, "<<>>", 16},
    {"\x0c\x3a\x90", 20, 4, TH_SEGMENT_UTF, 8, "233", 20},
    {"\xc0\x80", 16, 0, TH_SEGMENT_UTF, 8, NULL, 0},
    {"\x3d\xd8\x00\xde", 32, 0, TH_SEGMENT_UTF + TH_SEGMENT_LITTLE, 16, "128512", 32},
    {"\0\x01\xf6\0", 32, 0, TH_SEGMENT_UTF, 32, "128512", 32},
};

void test_segments(th_runtime *runtime) {
    th_process *p = spawn(runtime);
    th_term bits = TH_NONE, value;
    size_t next;
    for (size_t index = 0; index < COUNT(cases); index++) {
        OK(th_safepoint(p));
        OK(th_make_bitstring(p, (const uint8_t *)cases[index].bytes, cases[index].bits, &bits));
        OK(th_match_bits(p, bits, cases[index].offset, cases[index].segment, cases[index].size, &value, &next));
        CHECK(next == cases[index].next);
        CHECK(cases[index].value ? value != TH_NONE && shows(p, value, cases[index].value) : value == TH_NONE);
    }
    CHECK(th_match_bits(p, bits, 33, TH_SEGMENT_BITS, 0, &value, &next) == TH_BAD_ARGUMENT);
    CHECK(th_match_bits(p, bits, 0, TH_SEGMENT_UTF, 7, &value, &next) == TH_BAD_ARGUMENT);
    CHECK(th_match_bits(p, bits, 0, TH_SEGMENT_REST, 0, &value, &next) == TH_BAD_ARGUMENT);
    CHECK(th_match_bits(p, bits, 0, 0, 8, &value, &next) == TH_BAD_ARGUMENT);
    CHECK(th_match_bits(p, TH_NIL, 0, TH_SEGMENT_BITS, 0, &value, &next) == TH_WRONG_TYPE);
    OK(th_verify(p));
    OK(th_process_destroy(p));
}
