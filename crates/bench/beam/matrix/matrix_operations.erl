%% The group `operations`: BEAM's operators and built-in functions.
-module(matrix_operations).
-export([prepare/3]).

%% A loop that makes one call N times. The operands are its arguments, so the compiler knows nothing of them.
-define(REPEAT(Call), fun
    Loop(0, _, _, _, Result) -> Result;
    Loop(N, A, B, C, _) -> Loop(N - 1, A, B, C, Call)
end).

-type loop() :: fun((non_neg_integer(), term(), term(), term(), term()) -> term()).

-spec prepare(atom(), atom(), pos_integer()) -> matrix:pass().
prepare(Operation, Kind, Size) ->
    {A, B, C} = operands(Kind, Size),
    Loop = loop(Operation),
    fun() -> Loop(max(1000 div Size, 1), A, B, C, none) end.

-spec loop(atom()) -> loop().
loop(add) -> ?REPEAT(A + B);
loop(multiply) -> ?REPEAT(A * B);
loop('multiply-by-small') -> ?REPEAT(A * C);
loop(divide) -> ?REPEAT(A div B);
loop('remainder-by-small') -> ?REPEAT(A rem C);
loop('xor') -> ?REPEAT(A bxor B);
loop(shift) -> ?REPEAT(A bsl 100);
loop('integer-to-text') -> ?REPEAT(integer_to_binary(A));
loop('text-to-integer') -> ?REPEAT(binary_to_integer(A));
loop(round) -> ?REPEAT(round(A));
loop(sqrt) -> ?REPEAT(math:sqrt(A));
loop('float-to-text') -> ?REPEAT(float_to_binary(A, B));
loop('text-to-float') -> ?REPEAT(binary_to_float(B));
loop(length) -> ?REPEAT(length(A));
loop(append) -> ?REPEAT(A ++ B);
loop(reverse) -> ?REPEAT(lists:reverse(A, []));
loop(subtract) -> ?REPEAT(A -- B);
loop(member) -> ?REPEAT(lists:member(C, A));
loop(keyfind) -> ?REPEAT(lists:keyfind(C, 1, A));
loop('list-to-tuple') -> ?REPEAT(list_to_tuple(A));
loop('tuple-to-list') -> ?REPEAT(tuple_to_list(A));
loop(setelement) -> ?REPEAT(setelement(B, A, C));
loop('append-element') -> ?REPEAT(erlang:append_element(A, C));
loop('atom-to-binary') -> ?REPEAT(atom_to_binary(A, C));
loop('binary-to-atom') -> ?REPEAT(binary_to_atom(B, C));
loop('from-list') -> ?REPEAT(maps:from_list(A));
loop(values) -> ?REPEAT(maps:values(A));
loop(iterate) -> ?REPEAT(sum_values(maps:iterator(A), 0));
loop('iolist-size') -> ?REPEAT(iolist_size(A));
loop(flatten) -> ?REPEAT(iolist_to_binary(A));
loop('binary-to-list') -> ?REPEAT(binary_to_list(A));
loop(part) -> ?REPEAT(binary_part(A, 1, C));
loop(find) -> ?REPEAT(binary:match(A, B));
loop(split) -> ?REPEAT(binary:split(A, B, C));
loop('find-all') -> ?REPEAT(binary:matches(A, B));
loop('to-utf8') -> ?REPEAT(unicode:characters_to_binary(A, C));
loop('from-utf8') -> ?REPEAT(unicode:characters_to_list(B, C));
loop('check-utf8') -> ?REPEAT(unicode:characters_to_binary(B, C));
loop('match-bytes') -> ?REPEAT(sum_bytes(A, 0));
loop('match-13-bits') -> ?REPEAT(sum_fields(A, 0));
loop('match-utf8') -> ?REPEAT(sum_characters(B, 0));
loop(build) -> ?REPEAT(<<A:4, B:12, A:32>>);
loop(frame) -> ?REPEAT(<<C:32, A/binary>>);
loop('append-bytes') -> ?REPEAT(append_bytes(A, B));
loop(phash2) -> ?REPEAT(erlang:phash2(A, 1000));
loop('add-get') -> ?REPEAT(atomics:add_get(A, B, C));
loop(count) -> ?REPEAT(counters:add(A, B, C)).

-spec sum_values(maps:iterator(), integer()) -> integer().
sum_values(Iterator, Sum) ->
    case maps:next(Iterator) of
        {_, Value, Rest} -> sum_values(Rest, Sum + Value);
        none -> Sum
    end.

-spec sum_bytes(bitstring(), integer()) -> integer().
sum_bytes(<<Byte, Rest/bits>>, Sum) -> sum_bytes(Rest, Sum + Byte);
sum_bytes(<<_/bits>>, Sum) -> Sum.

-spec sum_fields(bitstring(), integer()) -> integer().
sum_fields(<<Field:13, Rest/bits>>, Sum) -> sum_fields(Rest, Sum + Field);
sum_fields(<<_/bits>>, Sum) -> Sum.

-spec sum_characters(bitstring(), integer()) -> integer().
sum_characters(<<Character/utf8, Rest/bits>>, Sum) -> sum_characters(Rest, Sum + Character);
sum_characters(<<_/bits>>, Sum) -> Sum.

-spec append_bytes([byte()], binary()) -> binary().
append_bytes([Byte | Rest], Built) -> append_bytes(Rest, <<Built/binary, Byte>>);
append_bytes([], Built) -> Built.

%% The same as src/bin/matrix/operations/operands.rs.
-spec operands(atom(), pos_integer()) -> {term(), term(), term()}.
operands(limbs, Size) -> {big(1, Size), big(2, Size), 1_000_003};
operands(quotient, Size) -> {big(1, 2 * Size), big(2, Size), -1};
operands(digits, Size) -> {integer_to_binary(big(1, Size)), -1, -1};
operands(small, _) -> {123456789, 1234, 0};
operands(float, _) -> {1234.5678, 0.37, 0};
operands(shortest, _) -> {1234.5678, [short], 0};
operands(decimals, _) -> {1234.5678, [{decimals, 2}], 0};
operands('number-text', _) -> {~"123456789", ~"1234.5678", 0};
operands(name, _) -> {content_length, ~"content_length", utf8};
operands(list, Size) -> {numbers(Size), [N || {I, N} <- lists:enumerate(numbers(Size)), I rem 2 =:= 1], -1};
operands(pairs, Size) -> {[{Key, 7} || Key <- numbers(Size)], -1, -1};
operands(map, Size) -> {maps:from_keys(numbers(Size), 7), -1, -1};
operands(tuple, Size) -> {list_to_tuple(numbers(Size)), 2, -1};
operands(string, Size) -> {binary_to_list(text(Size)), <<>>, -1};
operands(iolist, Size) -> {[[binary:copy(~"name"), $:, binary_to_list(text(4))] || _ <- lists:seq(1, Size)], -1, -1};
operands(kilobytes, Size) -> {[text(1000) || _ <- lists:seq(1, Size)], -1, -1};
operands(text, Size) -> {text(Size), 0, Size - 2};
operands(absent, Size) -> {text(Size), <<"\r\n">>, -1};
operands(separator, Size) -> {text(Size), ~",", [global]};
operands('few-patterns', Size) -> {text(Size), [~", ", ~"q", <<"\r\n">>], -1};
operands('many-patterns', Size) -> {text(Size), words(), -1};
operands(compiled, Size) -> {text(Size), binary:compile_pattern(words()), -1};
operands(characters, Size) ->
    String = [element(N rem 8 + 1, {$a, $b, $c, $\s, $e, $f, $é, $€}) || N <- random(1, Size)],
    {String, unicode:characters_to_binary(String), utf8};
operands(atomics, _) -> {atomics:new(1, []), 1, 1};
operands(counters, _) -> {counters:new(1, [write_concurrency]), 1, 1}.

-spec random(pos_integer(), non_neg_integer()) -> [pos_integer()].
random(_, 0) -> [];
random(State, Count) ->
    Next = State * 48_271 rem 2_147_483_647,
    [Next | random(Next, Count - 1)].

-spec numbers(pos_integer()) -> [non_neg_integer()].
numbers(Count) -> [N bsr 4 || N <- random(1, Count)].

-spec big(pos_integer(), pos_integer()) -> pos_integer().
big(Seed, Limbs) -> binary:decode_unsigned(<<<<(N bor 1)>> || N <- random(Seed, 8 * Limbs)>>, little).

-spec words() -> [binary()].
words() -> [Word || <<Word:4/binary>> <= text(200)].

-spec text(pos_integer()) -> binary().
text(Size) -> list_to_binary([binary:at(~"abcdefghijklmnopqrstuvwxyzea   ,", N rem 32) || N <- random(1, Size)]).
