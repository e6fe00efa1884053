/* Termheap for C and for generated code. docs/c.md and docs/generated-code.md are its manual.
 *
 * Every function returns a status, and after an error has written no result. A term goes stale at
 * its process's next safepoint: keep it in a term slot, a live register or a root, and load it again.
 *
 * You promise that:
 * - a pointer that is not null is valid for what it points to, and for the count beside it;
 * - a term is passed with the process that made it, and a definition with a process of its runtime;
 * - nothing reads or writes a process's frame state during a call on that process;
 * - a callback returns normally, and may be called on any thread.
 */

#ifndef TERMHEAP_H
#define TERMHEAP_H

/* Written by `cargo xtask header`. Do not edit. */

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

// One word: a term, or a word of a cell or frame.
typedef uintptr_t th_term;

// No term. A lookup that finds nothing gives it.
#define TH_NONE ((th_term)0)

// These check nothing, and may evaluate an argument twice.
#define TH_SMALL(value) ((th_term)(value) << TH_NUMBER_SHIFT | TH_TAG_SMALL)
#define TH_SMALL_VALUE(term) ((intptr_t)(term) >> TH_NUMBER_SHIFT)
#define TH_MAX_SMALL (INTPTR_MAX >> TH_NUMBER_SHIFT)
#define TH_MIN_SMALL (INTPTR_MIN >> TH_NUMBER_SHIFT)
#define TH_IS_SMALL(term) (((term) & TH_TAG_SMALL) == TH_TAG_SMALL)
#define TH_IS_LIST(term) (((term) & TH_TAG_MASK) == TH_TAG_LIST)
#define TH_IS_BOXED(term) (((term) & TH_TAG_MASK) == TH_TAG_BOXED)
#define TH_LIST(cell) ((th_term)(cell) + TH_TAG_LIST)
#define TH_BOXED(cell) ((th_term)(cell) + TH_TAG_BOXED)
#define TH_CELL(term) ((const th_term *)((term) & ~TH_TAG_MASK))
#define TH_HEADER(kind, count) ((th_term)(count) << TH_COUNT_SHIFT | (th_term)(kind) << TH_KIND_SHIFT)
#define TH_DESCRIPTOR(term_slots, raw_slots) ((th_term)(term_slots) | (th_term)(raw_slots) << 16)

#define TH_TAG_MASK ((th_term)0x3)
#define TH_TAG_LIST ((th_term)0x1)
#define TH_TAG_BOXED ((th_term)0x2)
#define TH_TAG_SMALL ((th_term)0xf)
#define TH_TAG_PID ((th_term)0x3)
#define TH_TAG_PORT ((th_term)0x7)
#define TH_TAG_ATOM ((th_term)0xb)
#define TH_NUMBER_SHIFT ((th_term)0x4)
#define TH_ATOM_SHIFT ((th_term)0x6)
#define TH_KIND_SHIFT ((th_term)0x2)
#define TH_COUNT_SHIFT ((th_term)0x7)
#define TH_NIL ((th_term)0x3b)
#define TH_EMPTY_TUPLE ((th_term)0x2b)
#define TH_ATOM_FALSE ((th_term)0xb)
#define TH_ATOM_TRUE ((th_term)0x4b)
#define TH_ATOM_UNDEFINED ((th_term)0x8b)
#define TH_ATOM_OK ((th_term)0xcb)
#define TH_ATOM_ERROR ((th_term)0x10b)
#define TH_KIND_TUPLE ((th_term)0x0)
#define TH_KIND_MAP ((th_term)0x1)
#define TH_KIND_TREE_MAP ((th_term)0x2)
#define TH_KIND_MAP_NODE ((th_term)0x3)
#define TH_KIND_NATIVE_RECORD ((th_term)0x4)
#define TH_KIND_FUN_CLOSURE ((th_term)0x5)
#define TH_KIND_BIGNUM ((th_term)0x6)
#define TH_KIND_FLOAT ((th_term)0x7)
#define TH_KIND_REFERENCE ((th_term)0x8)
#define TH_KIND_HEAP_BINARY ((th_term)0x9)
#define TH_KIND_REFC_BINARY ((th_term)0xa)
#define TH_KIND_SUB_BINARY ((th_term)0xb)
#define TH_KIND_EXTERNAL ((th_term)0xc)
#define TH_KIND_FILLER ((th_term)0xd)
#define TH_KIND_INDEXED_NODE ((th_term)0xe)
#define TH_KIND_MAP_DIRECTORY ((th_term)0xf)
#define TH_KIND_SHAPED_MAP ((th_term)0x10)
#define TH_KIND_MATCH_CELL ((th_term)0x11)
#define TH_KIND_OBJECT ((th_term)0x12)
#define TH_EXTERNAL_PID ((th_term)0x0)
#define TH_EXTERNAL_PORT ((th_term)0x1)
#define TH_EXTERNAL_REFERENCE ((th_term)0x2)

// The version of `FrameState`, the cell layouts and the C functions.
#define TH_ABI_VERSION 1

// The number of registers. Further arguments go in a stack frame.
#define TH_REGISTERS 16

// A flag of `th_decode`: refuses input that names an atom, fun or record which the runtime lacks.
#define TH_DECODE_EXISTING_ATOMS 1

// A flag of `th_decode`: a reference gets its resource back while that lives. Only for trusted input.
#define TH_DECODE_RESOURCES 2

// A flag of `th_decode`: more bytes may follow the term.
#define TH_DECODE_PREFIX 4

// A flag of `th_send_with`: a cell that the message reaches twice is copied once.
#define TH_SEND_KEEP_SHARING 1

// A flag of `th_send_with`: the message is queued even in a full mailbox.
#define TH_SEND_SIGNAL 2

// Stress mode with a minor collection at every safepoint.
#define TH_STRESS_MINOR 1

// Stress mode with a full collection at every safepoint.
#define TH_STRESS_FULL 2

// Stress mode with the two kinds in turn.
#define TH_STRESS_ALTERNATING 3

// As `fullsweep_after`: every collection is a full collection.
#define TH_NO_MINOR_COLLECTIONS 4294967295

// Where in a process's `reserved` settings is the limit of its tables, such as that of its roots, in bytes.
#define TH_MAX_TABLE_BYTES 0

// Where in them is the limit of its unremoved messages, with their binaries, in bytes.
#define TH_MAX_MAILBOX_BYTES 1

// Where in them is the share of its budget, up to 100, that may stay alive through three collections in a row.
#define TH_MAX_LIVE_PERCENT 2

// Where in them is 1 for bounded pauses, as `th_process_set_bounded_pauses` sets them.
#define TH_BOUNDED_PAUSES 3

// A segment: an unsigned integer of `size` bits, which may be any number.
#define TH_SEGMENT_UNSIGNED 1

// A segment: an integer of `size` bits in two's complement.
#define TH_SEGMENT_SIGNED 2

// A segment: a finite float of 16, 32 or 64 bits.
#define TH_SEGMENT_FLOAT 3

// A segment: the next `size` bits, as a bitstring.
#define TH_SEGMENT_BITS 4

// A segment: all that is left, if its bits are a multiple of `size`: 8 for `/binary`, and 1 for `/bits`.
#define TH_SEGMENT_REST 5

// A segment: a character, in UTF-8, UTF-16 or UTF-32 for a `size` of 8, 16 or 32.
#define TH_SEGMENT_UTF 6

// Add it to a segment whose least significant byte comes first.
#define TH_SEGMENT_LITTLE 256

// What a call came to. `th_error_message` has the details of an error.
enum th_status
#if defined(__cplusplus) || __STDC_VERSION__ >= 202311L
  : int32_t
#endif // defined(__cplusplus) || __STDC_VERSION__ >= 202311L
 {
  // Success.
  TH_OK = 0,
  // The host's allocator had no memory.
  TH_OUT_OF_MEMORY = 1,
  // The request would pass a limit.
  TH_LIMIT_EXCEEDED = 2,
  // A root, pid or module is not, or no longer, one of this process or runtime.
  TH_WRONG_OWNER = 3,
  // The handle names nothing that is alive.
  TH_EXPIRED_CONTEXT = 4,
  // A reservation or a critical section is open, so nothing may move.
  TH_UNSAFE_POINT = 5,
  // A word is no term of the process, or its heap is damaged.
  TH_CORRUPT_HEAP = 6,
  // A pointer or handle is null.
  TH_NULL_POINTER = 7,
  // The caller was built for another ABI version or word size.
  TH_ABI_MISMATCH = 8,
  // A term is not of the type that the function takes.
  TH_WRONG_TYPE = 9,
  // An argument has a value that the function does not take.
  TH_BAD_ARGUMENT = 10,
  // A key to update is not in the map.
  TH_NO_SUCH_KEY = 11,
  // The receiver of a message has ended.
  TH_PROCESS_ENDED = 12,
  // Encoded literals or external terms are malformed.
  TH_BAD_ENCODING = 13,
  // Another call is using the process, on another thread or further up this one.
  TH_BUSY = 14,
  // The library panicked, which is a fault of its own.
  TH_INTERNAL_ERROR = 15,
};
#ifndef __cplusplus
#if __STDC_VERSION__ >= 202311L
typedef enum th_status th_status;
#else
typedef int32_t th_status;
#endif // __STDC_VERSION__ >= 202311L
#endif // __cplusplus

// The type of a term, with its representation hidden.
enum th_type
#if defined(__cplusplus) || __STDC_VERSION__ >= 202311L
  : int32_t
#endif // defined(__cplusplus) || __STDC_VERSION__ >= 202311L
 {
  // An integer of any size.
  TH_TYPE_INTEGER = 0,
  // A float.
  TH_TYPE_FLOAT = 1,
  // An atom.
  TH_TYPE_ATOM = 2,
  // A reference of this runtime, which may hold a resource.
  TH_TYPE_REFERENCE = 3,
  // A closure or an export.
  TH_TYPE_FUN = 4,
  // A port of this runtime.
  TH_TYPE_PORT = 5,
  // A pid of this runtime.
  TH_TYPE_PID = 6,
  // A pid, port or reference of another node.
  TH_TYPE_EXTERNAL = 7,
  // A tuple.
  TH_TYPE_TUPLE = 8,
  // A native record.
  TH_TYPE_RECORD = 9,
  // A map of any size.
  TH_TYPE_MAP = 10,
  // `[]`.
  TH_TYPE_NIL = 11,
  // A list that is not empty.
  TH_TYPE_CONS = 12,
  // A binary or other bitstring.
  TH_TYPE_BITSTRING = 13,
};
#ifndef __cplusplus
#if __STDC_VERSION__ >= 202311L
typedef enum th_type th_type;
#else
typedef int32_t th_type;
#endif // __STDC_VERSION__ >= 202311L
#endif // __cplusplus

// A heap with its stack, registers and mailbox. A pointer to one is a handle, not an address.
typedef struct th_process th_process;

// The atoms, definitions, literals and memory account of a set of processes. A pointer to one is a
// handle, not an address. Any number of threads may use it at once.
typedef struct th_runtime th_runtime;

// Frees what the caller handed over. It is called once, on the thread that lets go last.
typedef void (*th_release)(void *data);

// What a fun is.
typedef struct th_fun {
  // The number that it was defined with; 0 if a literal or a decoder named it before you defined it.
  uint64_t host;
  // Its definition.
  size_t definition;
  // Its module, an atom.
  th_term module;
  // Its name, an atom.
  th_term name;
  // The captured values, in place until the next safepoint.
  const th_term *captured;
  // How many those are.
  size_t count;
  // The number of its arguments.
  uint8_t arity;
  // Whether it is `fun module:name/arity`.
  bool is_export;
  // For later facts.
  size_t reserved[4];
} th_fun;

// What a native record is.
typedef struct th_record {
  // Its definition.
  size_t definition;
  // Its module, an atom.
  th_term module;
  // Its name, an atom.
  th_term name;
  // The names of its fields, as atoms.
  const th_term *fields;
  // Their values, in place until the next safepoint.
  const th_term *values;
  // How many fields it has.
  size_t count;
  // Whether other modules may use it.
  bool exported;
  // For later facts.
  size_t reserved[4];
} th_record;

// Tells the caller of an event, on the thread that caused it and with no lock held.
typedef void (*th_notify)(void *data);

// Names one process's wish to hear of another's end. No two in a program have the same number, and none has 0.
typedef uint64_t th_watch;

// The state and history of a process.
typedef struct th_stats {
  // The minor collections so far.
  uint64_t minor_collections;
  // The full collections so far.
  uint64_t full_collections;
  // The words in use in its heap, dead or alive.
  size_t used_words;
  // The size of the buffers that it holds.
  size_t off_heap_bytes;
  // What counts against its budget.
  size_t charged_bytes;
  // The words of the frames on its stack.
  size_t stack_words;
  // The messages that it has not removed.
  size_t messages;
  // For later figures.
  size_t reserved[8];
} th_stats;

// The buffer of a large binary or a resource, as one process holds it.
typedef struct th_holding {
  // A number that is the same in every process that holds this buffer, while it lives.
  size_t id;
  // Its size.
  size_t capacity_bytes;
  // How much of it the process can see; 0 for a resource.
  size_t viewed_bytes;
  // The cells that name it.
  size_t cells;
  // For later figures.
  size_t reserved[4];
} th_holding;

// A pid, port or reference of another node.
typedef struct th_external {
  // `TH_EXTERNAL_PID`, `TH_EXTERNAL_PORT` or `TH_EXTERNAL_REFERENCE`.
  size_t kind;
  // The node's name, an atom.
  th_term node;
  // Which incarnation of the node.
  uint32_t creation;
  // How many numbers it has: 2 for a pid or a port, and 1 to 5 for a reference.
  uint32_t count;
  // Its numbers, least significant first.
  uint32_t numbers[5];
} th_external;

// The settings of a process. A field that is 0 has its default, which for a limit is none.
typedef struct th_process_options {
  // The least size of the young block.
  size_t min_heap_words;
  // The budget for the heap and the buffers that it holds.
  size_t max_heap_bytes;
  // The limit of the stack.
  size_t max_stack_bytes;
  // The most unremoved messages.
  size_t max_messages;
  // Makes a full collection after this many minor collections in a row; or `TH_NO_MINOR_COLLECTIONS`.
  uint32_t fullsweep_after;
  // One of `TH_STRESS_*`: collects and verifies at every safepoint.
  uint32_t stress;
  // More settings, at the indices `TH_MAX_*` and `TH_BOUNDED_PAUSES`. The rest must be 0.
  size_t reserved[8];
} th_process_options;

// The settings of a runtime. A field that is 0 has its default.
typedef struct th_runtime_options {
  // What `th_process_spawn` uses.
  struct th_process_options process;
  // The limit of `th_runtime_memory_bytes`.
  size_t max_memory_bytes;
  // The largest message.
  size_t max_message_words;
  // The most atoms.
  size_t max_atoms;
  // The most fun and record definitions.
  size_t max_definitions;
  // The node that encoded pids, ports and references name, as a C string in UTF-8.
  const char *node_name;
  // The creation of that node, if it is named. 0 is a creation like any other.
  uint32_t node_creation;
  // For later settings. It must be 0.
  size_t reserved[8];
} th_runtime_options;

// The first field of a process's context. Every field is one word, or an array of words.
typedef struct th_frame_state {
  // The `ABI_VERSION` of the library that made the process.
  size_t version;
  // The next free word. Write a whole cell here, then advance it.
  th_term *heap_top;
  // The end of the words that `heap_top` may advance over.
  th_term *heap_limit;
  // Not zero when the next safepoint has work to do.
  size_t collection_wanted;
  // The `FrameDescriptor` of the newest frame, followed by its slots. The stack grows down.
  th_term *stack_top;
  // The lowest address that `stack_top` may take before the stack must grow.
  th_term *stack_limit;
  // What `stack_top` is with no frames. It points to a descriptor with no slots.
  th_term *stack_base;
  // The payload of the failure being propagated, a term; 0 if there is none.
  th_term failure;
  // A number that no other runtime in the program has had.
  size_t runtime_id;
  // How many registers, from the first, hold terms.
  size_t live;
  // The registers. Those from `live` up hold stale words.
  th_term x[TH_REGISTERS];
  // What generated code names the process by when it calls a service. The C ABI keeps its handle
  // here; otherwise it is 0, and the host's to use.
  size_t handle;
} th_frame_state;

// Where a module's code finds its constants. It starts as zeros, and only the library writes it.
typedef struct th_literal_cache {
  // The `runtime_id` of the first runtime to register the module. Load it with acquire ordering.
  size_t owner;
  // That runtime's constants.
  const th_term *constants;
  // The library's number for the module.
  size_t number;
} th_literal_cache;

// Names a term that a process keeps alive. No two roots in a program have the same number, and none has 0.
typedef uint64_t th_root;

#ifdef __cplusplus
extern "C" {
#endif // __cplusplus

// A binary with a copy of `len` bytes.
th_status th_make_binary(struct th_process *process, const uint8_t *bytes, size_t len, th_term *out);

// A bitstring with a copy of the first `bits` bits at `bytes`.
th_status th_make_bitstring(struct th_process *process, const uint8_t *bytes, size_t bits, th_term *out);

// A binary of your own bytes, with no copy if there are over 64. They must stay as they are until
// `release`, which may be null, is called with `data`, which can be as this call ends. After an error
// they are still yours.
th_status th_adopt_binary(struct th_process *process,
                          const uint8_t *bytes,
                          size_t len,
                          void *data,
                          th_release release,
                          th_term *out);

// The `bits` bits from bit `offset` of a bitstring. Over 64 bytes of them share its buffer.
th_status th_slice_bits(struct th_process *process,
                        th_term bitstring,
                        size_t offset,
                        size_t bits,
                        th_term *out);

// A bitstring followed by the first `bits` bits at `bytes`. Appending to the result of the last
// append takes amortised constant time for each byte.
th_status th_append_bits(struct th_process *process,
                         th_term bitstring,
                         const uint8_t *bytes,
                         size_t bits,
                         th_term *out);

// The bytes of a binary, in place until the next safepoint. A slice that starts or ends inside a
// byte is `TH_WRONG_TYPE`: read that with `th_get_bitstring`.
th_status th_get_binary(struct th_process *process, th_term term, const uint8_t **bytes, size_t *len);

// The length in bits of any bitstring, of which it copies as many bytes as fit, padded with zero bits.
th_status th_get_bitstring(struct th_process *process,
                           th_term term,
                           uint8_t *bytes,
                           size_t capacity,
                           size_t *bits);

// A safepoint that the first `live` registers survive, and then `th_push_frame`.
th_status th_enter_function(struct th_process *process, size_t live, uint16_t term_slots, uint16_t raw_slots);

// Pops the newest frame, and then does `th_enter_function`.
th_status th_tail_call(struct th_process *process, size_t live, uint16_t term_slots, uint16_t raw_slots);

// Pops the newest frame, and leaves the first `live` registers live. Nothing moves.
th_status th_leave_function(struct th_process *process, size_t live);

// A safepoint that the first `live` registers survive.
th_status th_loop_head(struct th_process *process, size_t live);

// Pushes a frame whose term slots are `[]` and whose raw slots are 0. The stack may move; no term does.
th_status th_push_frame(struct th_process *process, uint16_t term_slots, uint16_t raw_slots);

// Makes room for `words` between `stack_limit` and `stack_top`. The stack may move; no term does.
th_status th_reserve_stack(struct th_process *process, size_t words);

// Pops frames until `stack_base - stack_top` is at most `depth` words, as a `catch` does.
th_status th_cut(struct th_process *process, size_t depth);

// Abandons a computation that was exhausted: cuts the stack to `depth`, clears the registers and the
// failure, closes critical sections and reservations, and asks for a full collection.
th_status th_unwind(struct th_process *process, size_t depth);

// Takes `words` unwritten words, for code that finds no room below `heap_limit`. Nothing moves. Fill
// them with whole cells before any other call but this one.
th_status th_allocate(struct th_process *process, size_t words, th_term **out);

// Takes `words` zeroed words, which other calls leave alone. Until `th_commit` or `th_rollback`,
// whatever may collect returns `TH_UNSAFE_POINT`, and nothing outside the reservation may point into it.
th_status th_reserve(struct th_process *process, size_t words, th_term **out);

// Keeps the cells of a reservation. Words that are still 0 are filler.
th_status th_commit(struct th_process *process, th_term *reservation);

// Gives back a reservation that nothing points into.
th_status th_rollback(struct th_process *process, th_term *reservation);

// Opens a critical section, in which whatever may collect returns `TH_UNSAFE_POINT`. They nest.
th_status th_critical_begin(struct th_process *process);

// Closes the newest critical section.
th_status th_critical_end(struct th_process *process);

// A safepoint: collects if the heap wants to. Without the memory for that, the process carries on.
th_status th_safepoint(struct th_process *process);

// A safepoint with a full collection.
th_status th_collect(struct th_process *process);

// A safepoint that collects the heap into a block of exactly the live words.
th_status th_hibernate(struct th_process *process);

// A safepoint that gives an idle process one short pause of collecting, and says whether there is more to
// do. Without bounded pauses, and in a small heap, it is a full collection.
th_status th_collect_step(struct th_process *process, bool *more);

// Asks for a collection at the next safepoint, which is a full collection if `full`.
th_status th_request_collection(struct th_process *process, bool full);

// Checks every cell, root, map and charge. Nothing moves.
th_status th_verify(struct th_process *process);

// Proves that any word is a term of the process, in any build, in time linear in the heap's size.
th_status th_admit(struct th_process *process, th_term word);

// A tuple.
th_status th_make_tuple(struct th_process *process, const th_term *elements, size_t count, th_term *out);

// The elements of a tuple, in place until the next safepoint.
th_status th_get_tuple(struct th_process *process, th_term term, const th_term **elements, size_t *count);

// A copy of a tuple or record with another element at `index`, from 0.
th_status th_set_element(struct th_process *process,
                         th_term tuple,
                         size_t index,
                         th_term value,
                         th_term *out);

// `[head | tail]`.
th_status th_make_cons(struct th_process *process, th_term head, th_term tail, th_term *out);

// `[elements... | tail]`. With `TH_NIL` as the tail, the list is proper.
th_status th_make_list(struct th_process *process,
                       const th_term *elements,
                       size_t count,
                       th_term tail,
                       th_term *out);

// The head and tail of a list that is not empty.
th_status th_get_cons(struct th_process *process, th_term term, th_term *head, th_term *tail);

// Defines a closure's code, for as long as the runtime lives. `host` is yours, to find the code by.
// The definition is the word that a closure's cell holds, and is the address of `host`. Every closure of
// it has exactly `captured` values, a decoded one too.
th_status th_define_fun(struct th_process *process,
                        th_term module,
                        th_term name,
                        uint8_t arity,
                        uint32_t captured,
                        uint64_t host,
                        size_t *definition);

// `th_define_fun` for `fun module:name/arity`, which captures nothing.
th_status th_define_export(struct th_process *process,
                           th_term module,
                           th_term name,
                           uint8_t arity,
                           uint64_t host,
                           size_t *definition);

// A fun that captures `count` values.
th_status th_make_fun(struct th_process *process,
                      size_t definition,
                      const th_term *captured,
                      size_t count,
                      th_term *out);

// Describes a fun.
th_status th_get_fun(struct th_process *process, th_term term, struct th_fun *out);

// Defines a native record, for as long as the runtime lives. The fields are distinct atoms.
th_status th_define_record(struct th_process *process,
                           th_term module,
                           th_term name,
                           bool exported,
                           const th_term *fields,
                           size_t count,
                           size_t *definition);

// A native record, with a value for each field of its definition.
th_status th_make_record(struct th_process *process,
                         size_t definition,
                         const th_term *values,
                         size_t count,
                         th_term *out);

// Describes a native record.
th_status th_get_record(struct th_process *process, th_term term, struct th_record *out);

// `term_to_binary`, with a `compression` from 0 (none) to 9. A `max_bytes` of 0 means 1 GB.
th_status th_encode(struct th_process *process,
                    th_term term,
                    uint8_t compression,
                    size_t max_bytes,
                    th_term *binary);

// `binary_to_term`, which also says how many bytes it used. `flags` is a sum of `TH_DECODE_*`, and a
// `max_bytes` of 0 means 1 GB.
th_status th_decode(struct th_process *process,
                    const uint8_t *bytes,
                    size_t len,
                    uint32_t flags,
                    size_t max_bytes,
                    th_term *out,
                    size_t *used);

// Sets what `th_poll` arranges to be called. `release`, which may be null, is called with `data` once this
// has been replaced or the process destroyed, and no call of `notify` is running or still to come. After
// an error the data is still yours.
th_status th_set_wakeup(struct th_process *process, th_notify notify, void *data, th_release release);

// A safepoint that says whether there is a message at the cursor. If not, the function of `th_set_wakeup`
// is called once, when the next one arrives or the process is destroyed. That can be before this returns.
th_status th_poll(struct th_process *process, bool *ready);

// Has `notify` called once, when the process with this pid is destroyed, which can be before this returns.
// If it has been already, this is `TH_PROCESS_ENDED`. The watch stays, fired or not, until `th_unwatch` or
// the end of `process`. Then `release` is called as for `th_set_wakeup`.
th_status th_watch_end(struct th_process *process,
                       th_term pid,
                       th_notify notify,
                       void *data,
                       th_release release,
                       th_watch *out);

// Ends a watch. If its process is being destroyed on another thread, `notify` may still be called.
th_status th_unwatch(struct th_process *process, th_watch watch);

// The sizes and history of a process.
th_status th_process_stats(struct th_process *process, struct th_stats *out);

// How many buffers a process holds, of which it describes as many as fit, largest first. A large one
// with few bytes in view is kept alive by a slice. Nothing moves.
th_status th_process_holdings(struct th_process *process,
                              struct th_holding *holdings,
                              size_t capacity,
                              size_t *count);

// A reference that equals no other.
th_status th_make_reference(struct th_process *process, th_term *out);

// The number that a reference of this runtime compares, prints and encodes by.
th_status th_get_reference(struct th_process *process, th_term term, uint64_t *out);

// A new reference that holds `data`, and charges each process that has it `bytes`. When its last copy
// dies, `release` is called unless it is null. After an error the data is still yours. `tag` is any
// number that stands for the type of the data, such as the address of a static variable.
th_status th_make_resource(struct th_process *process,
                           size_t tag,
                           void *data,
                           size_t bytes,
                           th_release release,
                           th_term *out);

// The data of a reference that `th_make_resource` made with this tag.
th_status th_get_resource(struct th_process *process, th_term term, size_t tag, void **out);

// A new reference that holds `count` atomic integers, all 0. Its copies in other processes share them.
th_status th_make_atomics(struct th_process *process, size_t count, th_term *out);

// The integers of a reference that `th_make_atomics` made. They stay at this address while a copy of
// it lives. Use them only atomically, as `_Atomic uint64_t`; they are aligned to 8 bytes.
th_status th_get_atomics(struct th_process *process, th_term term, uint64_t **integers, size_t *count);

// A new port, to which the host gives a meaning.
th_status th_make_port(struct th_process *process, th_term *out);

// A pid, port or reference of another node.
th_status th_make_external(struct th_process *process, const struct th_external *external, th_term *out);

// Describes a pid, port or reference of another node.
th_status th_get_external(struct th_process *process, th_term term, struct th_external *out);

// Copies the message of this thread's latest error, as a C string that is cut to fit. 256 bytes hold any.
th_status th_error_message(char *text, size_t capacity);

// Makes a runtime. Pass `TH_ABI_VERSION` and `sizeof(th_term)`. A version later than the library's,
// or another word size, is refused.
th_status th_runtime_create(uint32_t abi_version,
                            size_t word_bytes,
                            const struct th_runtime_options *options,
                            struct th_runtime **out);

// Ends the handle of a runtime. Its processes go on working, and its memory is freed with the last.
th_status th_runtime_destroy(struct th_runtime *runtime);

// The bytes of all heaps, stacks, buffers, roots, messages, literals and persistent terms.
th_status th_runtime_memory_bytes(struct th_runtime *runtime, size_t *bytes);

// Makes a process with the runtime's settings.
th_status th_process_spawn(struct th_runtime *runtime, struct th_process **out);

// Makes a process with settings of its own.
th_status th_process_spawn_with(struct th_runtime *runtime,
                                const struct th_process_options *options,
                                struct th_process **out);

// Ends a process, with its terms, roots, reservations and frame state.
th_status th_process_destroy(struct th_process *process);

// The frame state, for generated code. It stays at this address until the process is destroyed.
th_status th_process_frame(struct th_process *process, struct th_frame_state **out);

// Changes the least size of the young block, from the next collection on. It is never less than the
// runtime's.
th_status th_process_set_min_heap_words(struct th_process *process, size_t words);

// Whether a large heap is collected in short steps, so that no pause grows with it. After switching this
// off, the next collection may be a full one.
th_status th_process_set_bounded_pauses(struct th_process *process, bool bounded);

// The pid, which is a term of every process of the runtime and never goes stale.
th_status th_process_pid(struct th_process *process, th_term *out);

// Builds a module's encoded literals in a runtime, which claims the cache if it is the first.
th_status th_module_register(struct th_runtime *runtime,
                             struct th_literal_cache *cache,
                             const uint8_t *literals,
                             size_t len);

// A module's constants in the runtime of a process, whether or not that has claimed the cache. They
// stay at this address while the runtime lives.
th_status th_module_constants(struct th_process *process,
                              const struct th_literal_cache *cache,
                              const th_term **out);

// Copies a term to where it never moves, and is a term of every process of the runtime.
th_status th_make_literal(struct th_process *process, th_term term, th_term *out);

// Stores a copy of `value` under `key` for all processes of the runtime.
th_status th_persistent_put(struct th_process *process, th_term key, th_term value);

// The persistent term under `key`, with no copy, or `TH_NONE`.
th_status th_persistent_get(struct th_process *process, th_term key, th_term *out);

// Removes the persistent term under `key`, and says whether there was one.
th_status th_persistent_erase(struct th_process *process, th_term key, bool *erased);

// A map of `count` entries, given as key, value, key, value in any order. The last of equal keys wins.
th_status th_make_map(struct th_process *process, const th_term *entries, size_t count, th_term *out);

// The number of entries.
th_status th_map_len(struct th_process *process, th_term map, size_t *out);

// The value under `key`, or `TH_NONE`.
th_status th_map_get(struct th_process *process, th_term map, th_term key, th_term *out);

// The entry at a position in key order, from 0.
th_status th_map_entry(struct th_process *process, th_term map, size_t index, th_term *key, th_term *value);

// The entries of both maps. Where both have a key, the value of `other` wins.
th_status th_map_merge(struct th_process *process, th_term map, th_term other, th_term *out);

// `Map#{Key => Value}`.
th_status th_map_insert(struct th_process *process, th_term map, th_term key, th_term value, th_term *out);

// `th_map_insert` that consumes `map`, unless it fails. Nothing may read that map again, nor any term or
// root that reaches it. A run of these between two collections copies each node at most once.
th_status th_map_insert_owned(struct th_process *process,
                              th_term map,
                              th_term key,
                              th_term value,
                              th_term *out);

// `Map#{Key := Value}`, or `TH_NO_SUCH_KEY`.
th_status th_map_update(struct th_process *process, th_term map, th_term key, th_term value, th_term *out);

// `Map#{K1 := V1, K2 := V2, ...}` for `count` entries, given as for `th_make_map`. It copies each node at
// most once, and is `TH_NO_SUCH_KEY` if the map lacks any of the keys.
th_status th_map_update_many(struct th_process *process,
                             th_term map,
                             const th_term *entries,
                             size_t count,
                             th_term *out);

// `th_map_update` that consumes `map`, as `th_map_insert_owned` does.
th_status th_map_update_owned(struct th_process *process,
                              th_term map,
                              th_term key,
                              th_term value,
                              th_term *out);

// The map without `key`, or the same map if it has no such key.
th_status th_map_remove(struct th_process *process, th_term map, th_term key, th_term *out);

// `th_map_remove` that consumes `map`, unless it fails or the key is absent. The result may be the same
// word either way.
th_status th_map_remove_owned(struct th_process *process, th_term map, th_term key, th_term *out);

// Sends a copy of `message` to a pid of the same runtime, whose process may be running on any thread.
th_status th_send(struct th_process *process, th_term pid, th_term message);

// `th_send` with any of the flags `TH_SEND_*`.
th_status th_send_with(struct th_process *process, th_term pid, th_term message, uint32_t flags);

// Throws away, unread, the message that `th_peek` or `th_receive` failed on, and says whether there was one.
th_status th_discard_refused(struct th_process *process, bool *discarded);

// Throws away the next message that has not been read, even one that nothing has failed on, and says whether
// there was one.
th_status th_discard(struct th_process *process, bool *discarded);

// Takes out the message at the mailbox's cursor, and rewinds. With no message there it gives `TH_NONE`.
th_status th_receive(struct th_process *process, th_term *out);

// The message at the cursor, or `TH_NONE`. One that does not fit the budget is an error, and stays queued.
th_status th_peek(struct th_process *process, th_term *out);

// Moves the cursor past the message that `th_peek` gave.
th_status th_skip(struct th_process *process);

// Moves the cursor to the oldest message, as after a timeout.
th_status th_rewind(struct th_process *process);

// A safepoint that blocks until there is a message at the cursor, and says whether one came in time.
// A timeout of 0 only looks, and a negative one waits for ever.
th_status th_wait(struct th_process *process, int64_t timeout_ms, bool *ready);

// Keeps a term alive until the root is released or its process ends.
th_status th_root_create(struct th_process *process, th_term term, th_root *out);

// The term of a root, where it is now.
th_status th_root_get(struct th_process *process, th_root root, th_term *out);

// Makes a root hold another term.
th_status th_root_set(struct th_process *process, th_root root, th_term term);

// Ends a root.
th_status th_root_release(struct th_process *process, th_root root);

// The value under `key` in the process's dictionary, or `TH_NONE`.
th_status th_dictionary_get(struct th_process *process, th_term key, th_term *out);

// Stores `value` under `key`, and gives the value that it replaces, or `TH_NONE`.
th_status th_dictionary_put(struct th_process *process, th_term key, th_term value, th_term *old);

// Removes `key`, and gives its value, or `TH_NONE`.
th_status th_dictionary_erase(struct th_process *process, th_term key, th_term *old);

// An integer.
th_status th_make_integer(struct th_process *process, int64_t value, th_term *out);

// The value of an integer that fits 64 bits.
th_status th_get_integer(struct th_process *process, th_term term, int64_t *out);

// An integer of any size, from its absolute value, least significant byte first.
th_status th_make_big_integer(struct th_process *process,
                              bool negative,
                              const uint8_t *magnitude,
                              size_t len,
                              th_term *out);

// The sign of any integer and the length of its absolute value, of which it copies as much as fits.
th_status th_get_big_integer(struct th_process *process,
                             th_term term,
                             bool *negative,
                             uint8_t *magnitude,
                             size_t capacity,
                             size_t *len);

// A float, which must be finite.
th_status th_make_float(struct th_process *process, double value, th_term *out);

// The value of a float.
th_status th_get_float(struct th_process *process, th_term term, double *out);

// The atom named by `len` bytes of UTF-8. It is a term of every process of the runtime, and never goes stale.
th_status th_make_atom(struct th_process *process, const char *name, size_t len, th_term *out);

// The name of an atom, in UTF-8 with no terminator. It stays while the runtime lives.
th_status th_get_atom(struct th_process *process, th_term term, const char **name, size_t *len);

// Matches one `TH_SEGMENT_*` at bit `offset` of a bitstring, as Erlang does, and gives its value and the
// offset after it. If it does not match, these are `TH_NONE` and the same offset. Each call leaves a few
// words of garbage, so a long loop needs a safepoint.
th_status th_match_bits(struct th_process *process,
                        th_term bitstring,
                        size_t offset,
                        uint32_t segment,
                        size_t size,
                        th_term *value,
                        size_t *next);

// The type of a term.
th_status th_type_of(struct th_process *process, th_term term, th_type *out);

// Gives -1, 0 or 1 by the order of map keys. 0 is Erlang's `=:=`.
th_status th_compare(struct th_process *process, th_term left, th_term right, int32_t *out);

// Gives -1, 0 or 1 by the order of Erlang's `<` and `==`, in which numbers compare by value.
th_status th_compare_arithmetic(struct th_process *process, th_term left, th_term right, int32_t *out);

// A hash of the content, the same for terms that are `=:=`. It holds for one run of the program.
th_status th_hash(struct th_process *process, th_term term, uint64_t *out);

// Prints a term as `~w` does, as a C string in UTF-8, and says whether all of it fitted. What does
// not fit is not visited, except that an integer is converted whole.
th_status th_print(struct th_process *process, th_term term, char *text, size_t capacity, bool *whole);

#ifdef __cplusplus
}  // extern "C"
#endif  // __cplusplus

#endif  /* TERMHEAP_H */
