%% Exercises the instructions that need no host. Each function whose name starts with `check_` returns
%% `ok`, on OTP too. `cargo xtask oracle --write-vectors` compiles this.
-module(pure).
-compile([export_all, nowarn_export_all, nowarn_deprecated_catch]).

-export_record([point]).
-record #point{y = 1, x, z = {a}}.
-record #secret{a = 1}.
-record(pair, {left, right = 0}).

-spec factorial(non_neg_integer()) -> pos_integer().
factorial(0) -> 1;
factorial(N) -> N * factorial(N - 1).

%% Hides a value from the compiler.
-spec id(T) -> T.
id(Term) -> Term.

-spec reason(fun(() -> term())) -> term().
reason(Fun) ->
    try Fun() of
        Value -> {returned, Value}
    catch
        error:Reason -> Reason
    end.

-spec check_numbers() -> ok.
check_numbers() ->
    15511210043330985984000000 = factorial(id(25)),
    [-18446744073709551616, -9223372036854775809, -32769, -1, 2047, 2048, 9223372036854775807] =
        [id(-1 bsl 64), id(-(1 bsl 63)) - 1, id(-32768) - 1, bnot id(0), 2046 + id(1),
         2047 + id(1), id(1 bsl 63) - 1],
    {-18446744073709551615, -0.0} = {id(1) + -18446744073709551616, -id(0.0)},
    {1, 1.0, 2} = {min(id(1), id(1.0)), max(id(1.0), id(1)), max(id(1), id(2))},
    [big, small, other] =
        [case id(N) of 1 bsl 70 -> big; 3 -> small; 4 -> four; _ -> other end
         || N <- [1 bsl 70, 3, 3.0]],
    Byte = id(511) band 255,
    65025 = Byte * Byte,
    Float = float(id(2)),
    -7.0 = -(Float * 3 + Float / id(2)),
    badarith = reason(fun() -> Float / id(0) end),
    {true, false} = id({id(1) < id(a), is_atom(id(1))}),
    ok.

-spec check_terms() -> ok.
check_terms() ->
    Pair = id(#pair{left = a}),
    {pair, a, 2} = id(Pair#pair{right = 2}),
    {badrecord, x} = reason(fun() -> (id(x))#pair.left end),
    {c, b} = id(setelement(1, setelement(2, id({1, 2}), b), c)),
    [0, 1, 2, no] =
        [case id(T) of {} -> 0; {_} -> 1; {_, _} -> 2; _ -> no end || T <- [{}, {a}, {a, b}, []]],
    #{a := 1, {k} := 2} = Map = id(#{a => id(1), id({k}) => 2}),
    #{a := 3, b := 4} = id(Map#{a := 3, b => 4}),
    {badkey, c} = reason(fun() -> Map#{c := 1} end),
    [1] = [X || X <- id([a, [], 1]), X + 1 > 0],
    ok.

-spec check_calls() -> ok.
check_calls() ->
    N = id(2),
    Add = fun(X) -> X + N end,
    {5, 6} = {Add(3), (id(Add))(4)},
    6 = (id(fun ?MODULE:factorial/1))(3),
    24 = (id(?MODULE)):(id(factorial))(4),
    3 = apply(id(Add), id([1])),
    {badfun, 2} = reason(fun() -> N() end),
    {true, false} = {is_function(id(Add), N - 1), is_function(id(Add), N)},
    Map = id(#{a => 1}),
    {1, true, false} = id({maps:get(a, Map), is_map_key(a, Map), is_map_key(b, Map)}),
    {badkey, b} = reason(fun() -> maps:get(b, Map) end),
    {badmap, 2} = reason(fun() -> maps:remove(b, id(2)) end),
    Down = fun Down(0, _) -> done; Down(K, Next) -> Next(K - 1, Next) end,
    done = Down(id(3000), id(Down)),
    ok.

-spec check_exceptions() -> ok.
check_exceptions() ->
    {badmatch, 1} = reason(fun() -> 2 = id(1) end),
    {case_clause, 1} = reason(fun() -> case id(1) of 2 -> a; 3 -> b end end),
    if_clause = reason(fun() -> X = id(1), if X > 1 -> a end end),
    {try_clause, 1} = reason(fun() -> try id(1) of 2 -> a catch _:_ -> b end end),
    function_clause = reason(fun() -> (id(fun(a) -> b end))(c) end),
    {a, {'EXIT', b}} = {catch throw(id(a)), catch exit(id(b))},
    {'EXIT', {c, [_ | _]}} = catch error(id(c)),
    {'EXIT', d} = catch try exit(id(d)) catch throw:_ -> no after id(e) end,
    Again = fun(Class) ->
        try error(id(f)) catch _:Reason:Trace -> erlang:raise(Class, Reason, Trace) end
    end,
    {f, badarg} = {catch Again(id(throw)), Again(id(none))},
    timeout = receive never -> no after id(0) -> timeout end,
    timeout_value = reason(fun() -> receive after id(soon) -> no end end),
    ok.

-spec parse(bitstring()) -> term().
parse(<<1, A:16/little-signed, B:2/binary, _:3, Rest/bits>>) -> {A, B, Rest};
parse(<<2, N, Value:N/unit:2, Rest/binary>>) -> {Value, byte_size(Rest)};
parse(<<"a long prefix of some length", F/float, C/utf8, D/utf16-little, _/utf32>>) -> {F, C, D};
parse(<<"a long prefix of ", Rest/binary>>) -> Rest;
parse(<<"abcdefg">>) -> seven;
parse(<<"abcdef", C>>) -> C;
parse(<<_:4, Rest/binary-unit:3>>) -> {thirds, bit_size(Rest)};
parse(Other) -> {other, Other}.

-spec check_bitstrings() -> ok.
check_bitstrings() ->
    {-2, <<"xy">>, <<1:5>>} = parse(<<1, (id(-2)):16/little, (id(<<"xyz">>)):2/binary, 1>>),
    {258, 3} = parse(id(<<2, 8, 1, 2, "abc">>)),
    {1.5, 8364, 955} =
        parse(<<"a long prefix of some length", (id(1.5))/float, (id(8364))/utf8,
                (id(955))/utf16-little, (id(1))/utf32>>),
    <<"some other length">> = parse(id(<<"a long prefix of some other length">>)),
    {seven, $h} = {parse(id(<<"abcdefg">>)), parse(id(<<"abcdefh">>))},
    {{thirds, 12}, {other, <<9>>}} = {parse(id(<<9, 9>>)), parse(id(<<9>>))},
    <<2, "-", 4, "-">> = << <<(X * 2), "-">> || <<X>> <= id(<<1, 2>>) >>,
    <<P:6, Q:6, R:12, S:40, T:3, U:5, V:7>> = id(<<255, 1, 2, 3, 4, 5, 6, 7, 8, 9:7>>),
    {63, 48, 258, 16#0304050607, 0, 8, 9} = id({P, Q, R, S, T, U, V}),
    <<254, 1, 255, 3:2>> = id(<<(id(-1)):7, (id(1 bsl 70 + 1)):9, (id(511)), (id(3)):2>>),
    badarg = reason(fun() -> <<(id(1)):4, (id(1.0)):4>> end),
    <<1, 2:3>> = <<(id(<<1>>))/binary, 2:(id(3))>>,
    badarg = reason(fun() -> <<(id(<<1:1>>))/binary, 2>> end),
    badarg = reason(fun() -> byte_size(id(a)) end),
    ok.

-spec check_records() -> ok.
check_records() ->
    Point = id(#point{x = id(2)}),
    #point{x = 2, y = 1, z = {a}} = Point,
    #pure:point{x = 3, y = 4} = id((Point#point{x = 3})#_{y = 4}),
    {2, 2, 2} = {Point#point.x, Point#pure:point.x, Point#_.x},
    Point = id(#pure:point{x = 2}),
    {novalue, {{pure, point}, x}} = reason(fun() -> #pure:point{} end),
    {badfield, {{pure, point}, w}} = reason(fun() -> Point#_.w end),
    {badfield, {{pure, point}, w}} = reason(fun() -> Point#_{w = 1} end),
    {badrecord, {pure, secret}} = reason(fun() -> #pure:secret{} end),
    {badrecord, {absent, r}} = reason(fun() -> #absent:r{} end),
    Secret = id(#secret{}),
    {badrecord, Secret} = reason(fun() -> Secret#pure:secret.a end),
    {badrecord, Secret} = reason(fun() -> Secret#point.x end),
    ok.
