%% The bit syntax on segments that are data: `{Type, Size, Order}'.
-module(oracle_ops_bits).
-export([build/1, append/2, match/2]).

-type segment() :: {atom(), term(), big | little}.

-spec build([{segment(), term()}]) -> bitstring().
build(Fields) -> append(<<>>, Fields).

-spec append(term(), [{segment(), term()}]) -> bitstring().
append(Start, Fields) ->
    lists:foldl(fun({Segment, Value}, Bits) -> <<Bits/bits, (field(Segment, Value))/bits>> end, <<Start/bits>>, Fields).

-spec field(segment(), term()) -> bitstring().
field({Type, Size, big}, V) when Type =:= unsigned; Type =:= signed -> <<V:Size>>;
field({Type, Size, little}, V) when Type =:= unsigned; Type =:= signed -> <<V:Size/little>>;
field({float, Size, big}, V) -> <<V:Size/float>>;
field({float, Size, little}, V) -> <<V:Size/float-little>>;
field({bits, Size, _}, V) -> <<V:Size/bits>>;
field({all, 1, _}, V) -> <<V/bits>>;
field({all, 8, _}, V) -> <<V/binary>>;
field({utf8, _, _}, V) -> <<V/utf8>>;
field({utf16, _, big}, V) -> <<V/utf16>>;
field({utf16, _, little}, V) -> <<V/utf16-little>>;
field({utf32, _, big}, V) -> <<V/utf32>>;
field({utf32, _, little}, V) -> <<V/utf32-little>>.

%% What each step gives, and the bits that are left. One that does not match consumes nothing.
-spec match(term(), [{take | skip, segment()} | {expect, bitstring()}]) -> {[term()], bitstring()} | nomatch.
match(Bits, Steps) when is_bitstring(Bits) -> lists:mapfoldl(fun step/2, Bits, Steps);
match(_, _) -> nomatch.

-spec step({take | skip, segment()} | {expect, bitstring()}, bitstring()) -> {term(), bitstring()}.
step({take, Segment}, Bits) ->
    take(Segment, Bits);
step({skip, Segment}, Bits) ->
    {Value, Rest} = take(Segment, Bits),
    {Value =/= nomatch, Rest};
step({expect, Expected}, Bits) ->
    case Bits of
        <<Expected:(bit_size(Expected))/bits, Rest/bits>> -> {true, Rest};
        _ -> {false, Bits}
    end.

-spec take(segment(), bitstring()) -> {term(), bitstring()}.
take({Type, Size, Order}, Bits) ->
    case {Type, Order, Bits} of
        {unsigned, big, <<V:Size, R/bits>>} -> {V, R};
        {unsigned, little, <<V:Size/little, R/bits>>} -> {V, R};
        {signed, big, <<V:Size/signed, R/bits>>} -> {V, R};
        {signed, little, <<V:Size/signed-little, R/bits>>} -> {V, R};
        {float, big, <<V:Size/float, R/bits>>} -> {V, R};
        {float, little, <<V:Size/float-little, R/bits>>} -> {V, R};
        {bits, _, <<V:Size/bits, R/bits>>} -> {V, R};
        {all, _, V} when bit_size(V) rem Size =:= 0 -> {V, <<>>};
        {utf8, _, <<V/utf8, R/bits>>} -> {V, R};
        {utf16, big, <<V/utf16, R/bits>>} -> {V, R};
        {utf16, little, <<V/utf16-little, R/bits>>} -> {V, R};
        {utf32, big, <<V/utf32, R/bits>>} -> {V, R};
        {utf32, little, <<V/utf32-little, R/bits>>} -> {V, R};
        _ -> {nomatch, Bits}
    end.
