%% Terms of every kind.
-module(oracle_samples).
-export([fixed/0, records/0, live/0, large/0, spellings/0, random/1, holds/2]).

%% Small terms that are the same in every VM, many of them close in the order.
-spec fixed() -> [term()].
fixed() ->
    Edges = [Sign * ((1 bsl Bits) + Step)
             || Bits <- [8, 27, 31, 53, 59, 64], Step <- [-1, 0, 1], Sign <- [1, -1]],
    Numbers = [0, 1, -1, 1 bsl 2040, 0.0, -0.0, 1.0, -1.0, 0.1, 100.0, 1.0e3, 1.5e-7, 5.0e-324,
               9007199254740992.0, 900719925474099.25, 2.9802322387695312e-8,
               18446744073709551616.0, 1.7976931348623157e308],
    Atoms = ['', zz, aa, ok, 'A b', 'it\'s', 'maybe', 'é', 'ÿ', 'ā', '€\n', long_atom_name_a,
             long_atom_name_b, list_to_atom(lists:duplicate(90, $€))],
    Tuples = [{}, {1}, {1.0}, {2}, {a, b}, {1, {[]}}, erlang:make_tuple(256, [])],
    Lists = [[], [0], "abc", [255, 256], [1 | 2], [1, 2 | a], [1.0, 2], [[]], [a | <<>>]],
    Bits = [<<>>, <<0:1>>, <<1:1>>, <<0>>, <<128>>, <<1, 5:3>>, <<7:512>>, <<7:520>>, <<7:523>>],
    Maps = [#{}, #{1 => a}, #{1.0 => a}, #{a => 1}, #{a => 1.0}, #{1 => b, 2 => a},
            #{1 => a, 2 => b}, #{1 => a, 3 => a}, #{zz => 1, aa => 2}, #{zz => 2, aa => 1},
            #{0.0 => a, 1 => b, -1.0 => c, 0 => d, -0.0 => e}, #{#{a => 1} => [], {a} => []}
            | [#{Key => Value || Key <- lists:seq(1, Size)} || Size <- [32, 33], Value <- [1, 1.0]]],
    Edges ++ Numbers ++ Atoms ++ Tuples ++ Lists ++ Bits ++ Maps
        ++ funs() ++ records() ++ identifiers().

-spec funs() -> [function()].
funs() ->
    [fun lists:map/2, fun lists:map/1, fun lists:sort/1, fun 'A b':'C'/255]
        ++ [closure(Module, Index, Hash, []) || Module <- [m, n], Index <- [1, 300], Hash <- [7, 1 bsl 26]]
        ++ [closure(m, 2, 7, [Value]) || Value <- [1, 1.0, closure(m, 1, 7, [])]]
        ++ [closure(m, 3, 7, [0, 0]), closure(m, 1, -7, [])].

-spec records() -> [term()].
records() ->
    Shapes = [[], [{x, 1}], [{x, 1.0}], [{x, 2}], [{y, 0}], [{x, 2}, {y, 1}], [{x, 1}, {z, 1}],
              [{y, 1}, {x, 2}], [{x, #{zz => 1, aa => 2}}]],
    [record(geo, point, 1, Fields) || Fields <- Shapes]
        ++ [record(geo, point, 0, [{x, 3}]), record(geo, line, 1, [{z, 1}]),
            record('A b', 'Rec', 0, [{'X', record(m, 'end', 1, [])}])].

-spec identifiers() -> [identifier()].
identifiers() ->
    Nodes = [{a@h, 5}, {a@h, 6}, {b@h, 5}],
    [read([88, plain(Node), <<Id:32, Serial:32, Creation:32>>])
     || {Node, Creation} <- Nodes, {Id, Serial} <- [{2, 1}, {1, 16#ffffffff}]]
        ++ [read([120, plain(Node), <<Id:64, Creation:32>>])
            || {Node, Creation} <- Nodes, Id <- [2, 1 bsl 32]]
        ++ [read([<<90, (length(Ids)):16>>, plain(Node), [<<N:32>> || N <- [Creation | Ids]]])
            || {Node, Creation} <- Nodes, Ids <- [[9], [2, 1, 0], [1, 2, 3, 4, 5]]].

-spec closure(module(), integer(), integer(), [term()]) -> function().
closure(Module, Index, Hash, Captured) ->
    Fields = [Module, Index, Hash, list_to_pid("<0.0.0>") | Captured],
    Body = [<<1, Hash:128, Index:32, (length(Captured)):32>> | lists:map(fun plain/1, Fields)],
    read([<<112, (4 + iolist_size(Body)):32>>, Body]).

-spec record(module(), atom(), 0 | 1, [{atom(), term()}]) -> term().
record(Module, Name, Exported, Fields) ->
    {Names, Values} = lists:unzip(Fields),
    Parts = lists:map(fun plain/1, [Module, Name] ++ Names ++ Values),
    read([<<67, (length(Fields)):32, Exported>>, Parts]).

-spec plain(term()) -> binary().
plain(Term) ->
    <<131, Bytes/binary>> = term_to_binary(Term),
    Bytes.

-spec read(iodata()) -> term().
read(Bytes) -> binary_to_term(iolist_to_binary([131, Bytes])).

%% Terms that belong to this VM.
-spec live() -> [term()].
live() ->
    Self = self(),
    [Self, whereis(init), hd(erlang:ports()), make_ref(), make_ref(), alias(), atomics:new(1, []),
     fun live/0, fun() -> Self end, fun(X) -> {X, Self} end, fun ?MODULE:live/0].

-spec large() -> [term()].
large() ->
    Nest = fun(Wrap) -> lists:foldl(fun(_, Term) -> Wrap(Term) end, [], lists:seq(1, 20000)) end,
    [-(1 bsl 4194239), lists:duplicate(65535, 1), lists:duplicate(65536, 1),
     list_to_tuple(lists:seq(1, 70000)), binary:copy(<<"large">>, 200000), <<-1:800003>>,
     list_to_atom(lists:duplicate(255, 16#1f600)), #{{N} => N || N <- lists:seq(1, 5000)},
     Nest(fun(T) -> {T, a} end), Nest(fun(T) -> [T] end), Nest(fun(T) -> #{k => T} end)].

%% Floats and atoms, whose printing has many rules.
-spec spellings() -> [float() | atom()].
spellings() ->
    rand:seed(exsss, 1),
    Words = "after and andalso band begin bnot bor bsl bsr bxor case catch cond div else end fun "
            "if let maybe not of or orelse receive rem try when xor query record spec true",
    Characters = lists:seq(0, 300) ++ [16#2028, 16#fffd, 16#10ffff],
    [Float || _ <- lists:seq(1, 10000), <<Float/float>> <- [rand:bytes(8)]]
        ++ [list_to_float(lists:concat([Digits, ".0e", Power]))
            || Digits <- [1, -9, 12, 123, 1234567, 9007199254740991, 9007199254740993],
               Power <- lists:seq(-30, 30)]
        ++ [math:pow(2, Power) || Power <- lists:seq(-1074, 1023)]
        ++ [list_to_atom(Name) || C <- Characters, Name <- [[C], [$a, C]]]
        ++ [list_to_atom(Word) || Word <- string:lexemes(Words, " ")].

%% The same terms in each run, built of the fixed ones.
-spec random(pos_integer()) -> [term()].
random(Count) ->
    rand:seed(exsss, 2),
    Leaves = list_to_tuple(fixed()),
    [random(Leaves, 3) || _ <- lists:seq(1, Count)].

-spec random(tuple(), non_neg_integer()) -> term().
random(Leaves, 0) ->
    element(rand:uniform(tuple_size(Leaves)), Leaves);
random(Leaves, Depth) ->
    One = fun() -> random(Leaves, rand:uniform(Depth) - 1) end,
    Some = [One() || _ <- lists:seq(1, rand:uniform(3))],
    case rand:uniform(6) of
        1 -> list_to_tuple(Some);
        2 -> Some;
        3 -> Some ++ One();
        4 -> #{Key => One() || Key <- Some};
        5 -> record(m, r, 1, [{x, One()}]);
        6 -> closure(m, 2, 7, [One()])
    end.

%% Whether `Test' accepts the term or any term inside it.
-spec holds(fun((term()) -> boolean()), term()) -> boolean().
holds(Test, Term) ->
    Test(Term) orelse lists:any(fun(Part) -> holds(Test, Part) end, parts(Term)).

-spec parts(term()) -> [term()].
parts([Head | Tail]) -> [Head, Tail];
parts(Tuple) when is_tuple(Tuple) -> tuple_to_list(Tuple);
parts(Map) when is_map(Map) -> maps:keys(Map) ++ maps:values(Map);
parts(Fun) when is_function(Fun) -> element(2, erlang:fun_info(Fun, env));
parts(Record) when is_record(Record) ->
    [records:get(Name, Record) || Name <- records:get_field_names(Record)];
parts(_) -> [].
