%% Random arguments by kind. Most are of the kind, some are just outside it, and some are any term.
-module(oracle_ops_values).
-export([arguments/1]).

-spec arguments([term()] | encoded | recoded) -> [term()].
arguments(encoded) ->
    Encoding = value(any_encoding),
    [pieces(unicode:characters_to_binary(value(text), unicode, wide(Encoding))), Encoding];
arguments(recoded) ->
    %% To Latin-1, OTP fails on some characters that are split or cut short.
    case {arguments(encoded), value(any_encoding)} of
        {[_, From], latin1} -> [unicode:characters_to_binary(value(text), unicode, wide(From)), From, latin1];
        {Arguments, To} -> Arguments ++ [To]
    end;
arguments(Kinds) ->
    [argument(Kind) || Kind <- Kinds].

%% Any term could ask OTP for more memory than there is, or be no list of segments.
-spec argument(term()) -> term().
argument({result, Module, Function, Kinds}) -> {'$result', {Module, Function, [value(Kind) || Kind <- Kinds]}};
argument({one_of, _} = Kind) -> value(Kind);
argument(Kind) when Kind =:= length; Kind =:= times; Kind =:= segments; Kind =:= matches -> value(Kind);
argument(Kind) when Kind =:= hashed; Kind =:= ordered; Kind =:= flat_map -> value(Kind);
argument(Kind) -> rarely(10, term, Kind).

-spec rarely(pos_integer(), term(), term()) -> term().
rarely(Odds, Rare, Usual) -> value(case below(Odds) of 0 -> Rare; _ -> Usual end).

-spec below(pos_integer()) -> non_neg_integer().
below(Bound) -> rand:uniform(Bound) - 1.

-spec pick([T, ...]) -> T.
pick(Items) -> lists:nth(rand:uniform(length(Items)), Items).

%% Both sides of each size at which the representation or the method changes.
-spec count() -> non_neg_integer().
count() -> below(pick([3, 6, 6, 20, 40, 80, 300])).

-spec several(non_neg_integer(), term()) -> [term()].
several(Count, Kind) -> [value(Kind) || _ <- lists:seq(1, Count)].

-spec wide(term()) -> term().
wide(latin1) -> utf8;
wide(Encoding) -> Encoding.

%% Cuts a binary anywhere, inside characters too, and sometimes loses its last byte.
-spec pieces(binary()) -> binary() | [binary()].
pieces(Bytes) ->
    {Front, Back} = split_binary(Bytes, below(byte_size(Bytes) + 1)),
    pick([Bytes, [Front, Back], [Front], [[Front], [], Back]]).

-spec deep(non_neg_integer(), term(), term()) -> term().
deep(0, Leaf, _) ->
    value(Leaf);
deep(Depth, Leaf, Tail) ->
    Elements = [deep(below(Depth), Leaf, Tail) || _ <- lists:seq(1, below(pick([4, 4, 4 + 40 div Depth])))],
    Elements ++ rarely(5, Tail, {one_of, [[]]}).

-spec value(term()) -> term().
value(Kinds) when is_list(Kinds) -> value(pick(Kinds));
value({one_of, Terms}) -> pick(Terms);
value({pair, First, Second}) -> {value(First), value(Second)};
value({list, Kind}) -> binary_to_list(value(Kind)) ++ rarely(20, term, {one_of, [[]]});
value({many, Kind}) -> [rarely(200, key, Kind) || _ <- lists:seq(1, count())] ++ rarely(10, key, {one_of, [[]]});
value({options, Kinds}) -> [rarely(30, key, Kinds) || _ <- lists:seq(1, below(4))] ++ rarely(30, key, {one_of, [[]]});
value(term) -> value([ordered, ordered, hashed]);
value(ordered) -> value([key, key, number, atom, bitstring, tuple, {options, key}, {one_of, [#{}, #{1 => 2.0}, #{1.0 => 2}]}]);
value(hashed) ->
    value([ordered, map, list, iolist, text, {pair, hashed, key}, {one_of, persistent_term:get(oracle_ops_samples)}]);
value(key) -> value([digit, digit, {one_of, [a, b, 1.0, 0.0, -0.0, [], "ab", {1}, {1.0}, <<"k">>, 1 bsl 64, 300]}]);
value(digit) -> below(pick([4, 50]));
value(edge) -> pick([1, -1]) * (1 bsl pick([0, 8, 27, 28, 31, 32, 53, 59, 60, 63, 64, 128, 256])) + below(5) - 2;
value(big) ->
    Limb = {one_of, [<<0:64>>, <<-1:64>>, <<-1:64>> | [rand:bytes(8) || _ <- "abc"]]},
    pick([1, -1]) * (binary:decode_unsigned(list_to_binary(several(1 + count() div 2, Limb))) bsr below(64));
value(integer) -> value([edge, edge, big, offset]);
value(word) -> value([edge, offset, {one_of, [(1 bsl 63) - 1, -1 bsl 63, 1 bsl 63, (1 bsl 64) - 1, 1 - (1 bsl 64)]}]);
value(number) -> value([integer, float]);
value(float) ->
    Edges = [0.0, 0.5, 1.5, 2.5, 0.125, 0.49999999999999994, 5.0e-324, 1.7976931348623157e308, 65519.9, 65520.0, 6.0e-8],
    Any = (rand:uniform() + 1) * math:pow(2, below(2090) - 1070),
    pick([1, -1]) * pick([pick(Edges), Any, rand:uniform(), below(100000) / 1000, float(value(edge))]);
value(shift) -> value([offset, offset, {one_of, [63, 64, -64, 128, 1000, -1000, 4194304]}, edge]);
value(offset) -> count() - pick([0, 0, 0, 1, 4]);
value(position) -> rarely(10, edge, {one_of, [0, 1, 1, 1, 2, 2, 3, 5]});
value(length) -> rarely(5, {one_of, [0, -1, a, 1.0, 1 bsl 70]}, {one_of, [1, 3, 5, 40]});
value(times) -> pick([0, 1, 2, 7, 100, -1, a, 1 bsl 70]);
value(range) -> value([edge, offset, {one_of, [1 bsl 32]}]);
value(base) -> pick([2, 8, 10, 16, 36, 36, below(39)]);
value(boolean) -> pick([true, false]);
value(tag) -> pick([a, b, geo, point]);
value(record) -> value([tuple, {one_of, [{a}, {a, 1}, {b, 1, 2} | oracle_samples:records()]}]);
value(tuple) -> list_to_tuple(several(below(pick([4, 4, 4, 24])), key));
value(list) -> value({many, key});
value(map) -> maps:from_list(several(count(), {pair, key, key}));
value(flat_map) -> rarely(8, key, {one_of, [maps:from_list(several(below(20), {pair, digit, key}))]});
value(iterator) -> pick([none, {a, b, none}, [0 | value(flat_map)], [[] | #{}], [[1] | #{1 => a}], [[2] | #{1 => a}]]);
value(byte) -> below(256);
value(binary) -> pick([rand:bytes(count()), <<0:(count())/unit:8, (rand:bytes(below(10)))/binary, 0:(below(3))/unit:8>>]);
value(bits) -> <<(value(binary))/binary, (below(128)):(below(8))>>;
value(bitstring) -> rarely(4, bits, binary);
value(iolist) -> deep(below(5), pick([[byte, binary], [byte, byte, byte, binary], mostly_iodata]), binary);
value(mostly_iodata) -> rarely(20, [key, bits], [byte, binary]);
value(bit_list) -> deep(below(5), [byte, bits, mostly_iodata], [bits, bits, bits, byte]);
value(digits) ->
    %% One sign at most: OTP takes two before a big integer.
    Text = integer_to_binary(abs(value(integer)), pick([2, 10, 10, 16, 36])),
    list_to_binary([rarely(2, sign, {one_of, [""]}), pick([Text, string:lowercase(Text)]), rarely(9, sign, {one_of, [""]})]);
value(sign) -> pick(["+", "-", "-", "-0", "000", "_", " ", "+0"]);
value(float_text) ->
    Parts = [["", "", "-", "+"], ["0", "12", "007", ""], [".", ".", ".", ",", ""], ["5", "250", "1", ""]],
    Odd = [pick(Part) || Part <- Parts ++ [["", "", "e5", "E-7", "e+400", "e-400", "e", " ", [0, $a]]]],
    list_to_binary(pick([Odd, float_to_list(value(float), pick([[], [short]]))]));
value(float_options) ->
    %% No `compact' with no decimals, where OTP cuts the zeros off a large whole number.
    Count = {one_of, [-1, 1, 2, 3, 6, 15, 18, 19, 30, 249, 250, 253, 254]},
    Options = value({options, [{one_of, [compact, short]}, {pair, {one_of, [decimals, decimals, scientific]}, Count}]}),
    pick([Options, Options, Options, [{pick([decimals, scientific]), 0}]]);
value(character) -> pick([below(128), below(128), below(256), below(16#800), 16#e000 + below(16#2000), 16#10000 + below(16#100000)]);
value(code) -> rarely(12, {one_of, [16#d800, 16#dfff, 16#110000, -1, 1 bsl 64]}, character);
value(text) -> several(count() rem 250, pick([character, byte, digit]));
value(atom) -> list_to_atom(pick([value(text), "", "ok"]));
value(name) -> pick([value(text), several(below(5), code), lists:duplicate(pick([255, 256]), value(character)), [$a | b]]);
value(name_binary) ->
    pick([value(binary), unicode:characters_to_binary(value(text)), binary:copy(<<(value(character))/utf8>>, pick([255, 256]))]);
value(encoding) -> pick([latin1, utf8, unicode]);
value(any_encoding) -> value([encoding, {one_of, [utf16, utf32]}, {pair, {one_of, [utf16, utf32]}, endianness}]);
value(endianness) -> pick([big, little]);
value(utf8) -> unicode:characters_to_binary(value(text));
value(damaged) -> pick([<<(value(utf8))/binary, (rand:bytes(below(4)))/binary>>, <<(value(character))/utf8, 16#e2, 16#82>>]);
value(cut) -> pieces(value(utf8));
value(characters) -> deep(below(4), pick([[character, utf8], [character, cut], [code, utf8, damaged], [code, utf8, key]]), utf8);
value(encoded_text) ->
    Encoding = wide(value(any_encoding)),
    <<0:(pick([0, 0, 3])), (unicode:characters_to_binary(value(text), unicode, Encoding))/binary>>;
value(letter) -> pick("aaabbc");
value(subject) -> list_to_binary(several(count() * pick([1, 1, 5]), pick([letter, [letter, byte, byte]])));
value(needle) -> list_to_binary(several(rarely(40, {one_of, [0]}, {one_of, [1, 1, 2, 2, 3, 5]}), letter));
value(pattern) -> pick([value(needle), value(needle), value({options, needle}), several(below(pick([30, 200])), needle)]);
value(scope) -> {scope, value({pair, offset, offset})};
value(match_options) -> value({options, scope});
value(split_options) -> [global || value(boolean)] ++ value({options, [{one_of, [trim, trim_all]}, {one_of, [global, trim]}, scope]});
value(similar) ->
    {Front, Back} = value({pair, binary, binary}),
    [<<Front/binary, (value(needle))/binary, Back/binary>> || _ <- lists:seq(1, below(4))] ++ value({options, [bitstring]});
value(atomics_options) -> value({options, {pair, {one_of, [signed]}, boolean}});
value(counters_options) -> pick([[], [atomics], [write_concurrency], [write_concurrency], [atomics, atomics]]);
value(size) -> rarely(30, {one_of, [-1, a]}, [digit, {one_of, [8, 16, 32, 64, 63, 65, 128]}, {one_of, [below(1200)]}]);
value(segment) ->
    Sized = [{unsigned, size}, {signed, size}, {unsigned, size}, {float, {one_of, [16, 32, 64, 16, 32, 64, 0, 8]}}],
    {Type, Size} = pick(Sized ++ [{bits, digit}, {bits, size}, {all, {one_of, [1, 8]}} | [{T, digit} || T <- [utf8, utf16, utf32]]]),
    {Type, value(Size), value(endianness)};
value(field) ->
    {Type, _, _} = Segment = value(segment),
    Kinds = #{unsigned => integer, signed => integer, float => number, bits => bitstring, all => bitstring},
    {Segment, rarely(40, key, maps:get(Type, Kinds, code))};
value(segments) -> several(below(pick([2, 4, 6])), field);
value(step) -> value([{pair, {one_of, [take, take, skip]}, segment}, {pair, {one_of, [take]}, segment}, expected]);
value(expected) -> rarely(2, {one_of, [{expect, <<0:(below(9))>>}]}, {pair, {one_of, [take]}, segment});
value(matches) -> [{skip, {bits, 3, big}} || value(boolean)] ++ several(below(8), step).
