%% Tables: random calls give what they give in `ets', for every kind and key position.
-module(oracle_table).
-export([check/0]).

-type call() :: tuple().
-type script() :: {ets:table_type(), pos_integer(), [call()]}.

-spec check() -> oracle:outcome().
check() ->
    rand:seed(exsss, 3),
    Close = [0, 1, 1.0, 0.0, -0.0, {1}, {1.0}, [1 | 2], #{1 => 1}, #{1 => 1.0}, #{1.0 => 1},
             -(1 bsl 63), -9223372036854775808.0, 1 bsl 27, 1 bsl 59, a, <<1:3>>, <<7:520>>],
    Pools = [{lists:sublist(Close, 3), 500}, {Close, 1000},
             {oracle_samples:fixed() ++ lists:seq(1, 800), 3000}],
    Scripts = [{Kind, Position, calls(Kind, Position, list_to_tuple(Keys), Count)}
               || Kind <- [set, ordered_set, bag, duplicate_bag], Position <- [1, 2],
                  {Keys, Count} <- Pools],
    {0, Bytes} = oracle:run("TABLE", [oracle:scratch("tables.etf", term_to_binary(Scripts))]),
    {lists:sum([length(Calls) || {_, _, Calls} <- Scripts]),
     lists:append([differences(Script, Ours) || Script <- Scripts && Ours <- binary_to_term(Bytes)])}.

%% Only the first, since the tables may differ from there on.
-spec differences(script(), [term()]) -> [term()].
differences({Kind, Position, Calls}, Results) ->
    Table = ets:new(oracle, [Kind, {keypos, Position}]),
    lists:sublist([{Kind, Position, Call, {otp, Expected}, {ours, Ours}}
                   || Call <- Calls && Ours <- Results, Expected <- [in_ets(Table, Call)],
                      comparable(Kind, Call, Expected) =/= comparable(Kind, Call, Ours)], 1).

-spec in_ets(ets:table(), call()) -> term().
in_ets(Table, Call) ->
    [Function | Arguments] = tuple_to_list(Call),
    try apply(ets, Function, [Table | Arguments]) catch error:badarg -> badarg end.

%% Only an ordered set defines the order of its keys.
-spec comparable(ets:table_type(), call(), term()) -> term().
comparable(Kind, {tab2list}, Rows) when Kind =/= ordered_set ->
    maps:groups_from_list(fun(Row) -> Row end, Rows);
comparable(_, _, Result) ->
    Result.

-spec calls(ets:table_type(), pos_integer(), tuple(), pos_integer()) -> [call()].
calls(Kind, Position, Keys, Count) ->
    Some = fun(Share) -> [call(Kind, Position, Keys) || _ <- lists:seq(1, Count * Share div 10)] end,
    Some(9) ++ [{tab2list}, {delete_all_objects}] ++ Some(1) ++ [{tab2list}].

-spec call(ets:table_type(), pos_integer(), tuple()) -> call().
call(Kind, Position, Keys) ->
    Key = pick(Keys),
    Row = fun() -> row(Position, pick(Keys)) end,
    Default = [default(Position) || rand:uniform(3) =:= 1],
    case rand:uniform(16) of
        1 -> {insert_new, one_or_list(Row)};
        2 -> {lookup, Key};
        3 -> {member, Key};
        4 -> {lookup_element, Key, rand:uniform(4)};
        5 -> {take, Key};
        6 -> {delete, Key};
        7 -> {delete_object, Row()};
        8 -> list_to_tuple([update_element, Key, one_or_list(fun change/0) | Default]);
        N when N < 11 -> list_to_tuple([update_counter, Key, one_or_list(fun step/0) | Default]);
        11 when Kind =:= ordered_set -> pick({{first}, {last}, {next, Key}, {prev, Key}});
        11 -> {info, size};
        _ -> {insert, one_or_list(Row)}
    end.

%% Now and then it is too short, or no tuple.
-spec row(pos_integer(), term()) -> term().
row(Position, Key) ->
    case rand:uniform(40) of
        1 -> pick({{}, {Key}, row});
        _ -> erlang:insert_element(Position, pick({{value()}, {value(), pick({0, 0.0})}}), Key)
    end.

-spec default(pos_integer()) -> term().
default(Position) -> row(Position, unused).

-spec change() -> {pos_integer(), term()}.
change() -> {rand:uniform(4), value()}.

-spec step() -> tuple().
step() -> pick({{rand:uniform(3), value()}, {rand:uniform(3), value(), value(), value()}}).

-spec value() -> term().
value() ->
    case rand:uniform(10) of
        1 -> pick({1.0, other, <<7:520>>});
        2 -> pick({1, -1}) * ((1 bsl pick({27, 59, 63, 64, 200})) - rand:uniform(2) + 1);
        _ -> rand:uniform(3) - 2
    end.

-spec one_or_list(fun(() -> term())) -> term().
one_or_list(Make) ->
    case rand:uniform(3) of
        1 -> [Make() || _ <- lists:seq(1, rand:uniform(4) - 1)];
        _ -> Make()
    end.

-spec pick(tuple()) -> term().
pick(Choices) -> element(rand:uniform(tuple_size(Choices)), Choices).
