%% Runs the checks of `cargo xtask oracle', and the programs that they examine.
-module(oracle).
-export([main/1, setting/1, scratch/2, run/2, convert/2, decode_all/1, differences/3, parallel/2]).
-export_type([outcome/0]).

%% How many cases ran, and a description of each that failed.
-type outcome() :: {non_neg_integer(), [term()]}.

-define(SHOWN_FAILURES, 25).

-spec main([string()]) -> no_return().
main(Checks) ->
    ok = io:setopts([{encoding, unicode}]),
    Passed = [report(Check) || Check <- Checks],
    halt(length([failed || false <- Passed])).

-spec report(string()) -> boolean().
report(Check) ->
    {Millis, {Cases, Failures}} = timer:tc(fun() -> attempt(Check) end, millisecond),
    io:format("~-14s~8b cases~6b failed~7.1f s~n", [Check, Cases, length(Failures), Millis / 1000]),
    lists:foreach(fun show/1, lists:sublist(Failures, ?SHOWN_FAILURES)),
    Cases > 0 andalso Failures =:= [].

-spec show(term()) -> ok.
show(Failure) ->
    io:format("    ~ts~n", [io_lib:format("~0tp", [Failure], [{chars_limit, 600}])]).

-spec attempt(string()) -> outcome().
attempt(Check) ->
    try check(Check) catch Class:Reason:Stack -> {0, [{Class, Reason, Stack}]} end.

-spec check(string()) -> outcome().
check("write_vectors") ->
    ok = oracle_beam:write(),
    oracle_vectors:write();
check("loader") -> oracle_beam:check();
check("vectors") -> oracle_vectors:check();
check("terms") -> oracle_etf:terms();
check("printing") -> oracle_etf:printing();
check("order") -> oracle_etf:order();
check("modules") -> oracle_etf:modules();
check("operations") -> oracle_ops:check();
check("port") -> oracle_port:check();
check("tables") -> oracle_table:check();
check("signals") -> oracle_signals:check();
check("texts") -> oracle_text:texts();
check("apps") -> oracle_text:apps().

%% A path that the Rust side chose.
-spec setting(string()) -> file:filename().
setting(Name) -> [_ | _] = os:getenv("ORACLE_" ++ Name).

%% Writes a file, and returns its path.
-spec scratch(string(), iodata()) -> file:filename().
scratch(Name, Bytes) ->
    Path = filename:join(setting("SCRATCH"), Name),
    ok = file:write_file(Path, Bytes),
    Path.

%% The exit code of a program, and all that it wrote.
-spec run(string(), [string()]) -> {integer(), binary()}.
run(Program, Args) ->
    Options = [{args, Args}, binary, exit_status, stderr_to_stdout],
    output(open_port({spawn_executable, setting(Program)}, Options), <<>>).

-spec output(port(), binary()) -> {integer(), binary()}.
output(Port, Bytes) ->
    receive
        {Port, {data, More}} -> output(Port, <<Bytes/binary, More/binary>>);
        {Port, {exit_status, Code}} -> {Code, Bytes}
    end.

%% The terms of a file after `termheap convert --to etf', or the exit code and message.
-spec convert(file:filename(), [string()]) -> {ok, [term()]} | {integer(), binary()}.
convert(Path, Options) ->
    case run("TERMHEAP", ["convert", Path, "--to", "etf" | Options]) of
        {0, Bytes} -> {ok, decode_all(Bytes)};
        Failure -> Failure
    end.

-spec decode_all(binary()) -> [term()].
decode_all(<<>>) ->
    [];
decode_all(Bytes) ->
    {Term, Used} = binary_to_term(Bytes, [used]),
    [Term | decode_all(binary_part(Bytes, Used, byte_size(Bytes) - Used))].

%% Describes each term that did not come back `=:='.
-spec differences(term(), [term()], term()) -> [term()].
differences(Label, Expected, {ok, Found}) when length(Expected) =:= length(Found) ->
    [{Label, {otp, E}, {ours, F}} || E <- Expected && F <- Found, E =/= F];
differences(Label, _, Failure) ->
    [{Label, Failure}].

%% Joins the failures of each item, with a worker for each core.
-spec parallel(fun((Item) -> [term()]), [Item]) -> [term()].
parallel(Check, Items) ->
    Cores = erlang:system_info(schedulers_online),
    Share = fun(Core) -> [Item || {N, Item} <- lists:enumerate(Items), N rem Cores =:= Core] end,
    Work = fun(Core) -> exit({done, lists:flatmap(Check, Share(Core))}) end,
    Workers = [spawn_monitor(erlang, apply, [Work, [Core]]) || Core <- lists:seq(0, Cores - 1)],
    lists:flatmap(fun await/1, Workers).

-spec await({pid(), reference()}) -> [term()].
await({_, Monitor}) ->
    receive
        {'DOWN', Monitor, process, _, {done, Failures}} -> Failures;
        {'DOWN', Monitor, process, _, Reason} -> [Reason]
    end.
