%% Checks `term-ops'. A case is some calls and what OTP makes of each, and the example `cases' of that
%% crate says where it disagrees. The ordinary tests run short cases from a file in the same way.
-module(oracle_ops).
-export([check/0, vectors/0]).

-type call() :: {module(), atom(), [term()]}.
-type outcome() :: {ok | error, term()}.

%% The cases for each function of a row of weight 1: in the check, and in the file.
-define(CASES, 50).
-define(VECTORS, 3).

-spec check() -> oracle:outcome().
check() ->
    Seed = list_to_integer(os:getenv("TERMHEAP_SEED", "1")),
    Cases = cases(Seed, fun(Make, Weight) -> [Make() || _ <- lists:seq(1, ?CASES * Weight)] end),
    Path = oracle:scratch("operations.etf", [term_to_binary(Case) || Case <- Cases]),
    {Code, Output} = oracle:run("CASES", [Path]),
    {length(Cases), [{exit, Code} || Code =/= 0] ++ binary:split(Output, ~"\n", [global, trim])}.

%% The lines of the file: for each function, some short cases that succeed and one that fails.
-spec vectors() -> [binary()].
vectors() ->
    Choose = fun(Make, Weight) ->
        Short = [{Case, Line} || _ <- lists:seq(1, 40 * Weight), Case <- [Make()], Line <- line(Case)],
        Failed = fun({{_, Outcomes}, _}) -> lists:keymember(error, 1, Outcomes) end,
        {Bad, Good} = lists:partition(Failed, lists:uniq(Short)),
        [Line || {_, Line} <- lists:sublist(Good, ?VECTORS * Weight) ++ lists:sublist(Bad, 1)]
    end,
    [~"% Written by `cargo xtask oracle --write-vectors`: calls, and what OTP makes of each." | cases(1, Choose)].

%% The case as text, if that is short and can be read.
-spec line({[call()], [outcome()]}) -> [binary()].
line(Case) ->
    Opaque = fun(T) -> is_function(T) orelse is_pid(T) orelse is_port(T) orelse is_reference(T) orelse is_record(T) end,
    case erlang:external_size(Case) < 300 andalso not oracle_samples:holds(Opaque, Case) of
        true -> [Line || Line <- [unicode:characters_to_binary(io_lib:format("~kw.", [Case]))], byte_size(Line) < 200];
        false -> []
    end.

-spec cases(integer(), fun((fun(() -> {[call()], [outcome()]}), pos_integer()) -> [T])) -> [T].
cases(Seed, Choose) ->
    %% OTP hashes the fields of a record in an order of its own.
    Unordered = fun(T) -> is_record(T) andalso length(records:get_field_names(T)) > 1 end,
    persistent_term:put(oracle_ops_samples, [T || T <- oracle_samples:fixed(), not oracle_samples:holds(Unordered, T)]),
    lists:append([
        begin
            _ = rand:seed(exsss, {Seed, erlang:phash2({Module, Function}), erlang:phash2(Kinds)}),
            Choose(fun() -> run(calls(Module, Function, oracle_ops_values:arguments(Kinds))) end, Weight)
        end
     || {Module, Functions, Kinds, Weight} <- oracle_ops_table:rows(), Function <- Functions
    ]).

%% `'$first'' stands for the result of the first call. What changes an array is done twice, and read.
-spec calls(module(), atom(), [term()]) -> [call()].
calls(Module, Function, Arguments) ->
    Call = {Module, Function, [case A of {'$result', _} -> '$first'; _ -> A end || A <- Arguments]},
    case Arguments of
        [{'$result', New}, Position, _ | _] -> [New, Call, Call, {Module, get, ['$first', Position]}];
        _ -> [First || {'$result', First} <- Arguments] ++ [Call]
    end.

-spec run([call()]) -> {[call()], [outcome()]}.
run([First | Others] = Calls) ->
    {_, Result} = Outcome = outcome(First),
    Fill = fun({M, F, Arguments}) -> {M, F, [case A of '$first' -> Result; _ -> A end || A <- Arguments]} end,
    Outcomes = [Outcome | [outcome(Fill(Call)) || Call <- Others]],
    {Calls, [expected(Call, Each) || Call <- Calls && Each <- Outcomes]}.

-spec outcome(call()) -> outcome().
outcome({bits, Function, Arguments}) -> outcome({oracle_ops_bits, Function, Arguments});
outcome({Module, Function, Arguments}) ->
    try {ok, apply(Module, Function, Arguments)} catch error:Reason -> {error, Reason} end.

%% Leaves open what OTP does not define: orders in a map, references, last bits, and groupings of bytes.
-spec expected(call(), outcome()) -> outcome().
expected({maps, keys, [Map]}, {ok, _}) -> {ok, [Key || Key := _ <- maps:iterator(Map, ordered)]};
expected({maps, values, [Map]}, {ok, _}) -> {ok, [Value || _ := Value <- maps:iterator(Map, ordered)]};
expected({_, Function, _}, {ok, _}) when Function =:= new; Function =:= compile_pattern -> {ok, {'$any'}};
expected({_, info, _}, {ok, Info}) -> {ok, {'$with', maps:remove(memory, Info)}};
expected({math, _, _}, {ok, Float}) -> {ok, {'$near', Float}};
expected({erlang, iolist_to_iovec, _}, {ok, Binaries}) -> {ok, {'$leaves', leaves(Binaries)}};
expected({unicode, _, _}, {ok, {error, Converted, Rest}}) ->
    %% Whether OTP sees a term of the wrong type after an error depends on how far it looks ahead.
    case [Leaf || Leaf <- leaves(Rest), Leaf =:= wrong] of
        [] -> {ok, {'$error', Converted, leaves(Rest)}};
        _ -> {error, badarg}
    end;
expected(_, Outcome) -> Outcome.

-spec leaves(term()) -> [integer() | {byte()} | wrong].
leaves([]) -> [];
leaves([Head | Tail]) -> leaves(Head) ++ leaves(Tail);
leaves(Bytes) when is_binary(Bytes) -> [{Byte} || <<Byte>> <= Bytes];
leaves(Integer) when is_integer(Integer) -> [Integer];
leaves(_) -> [wrong].
