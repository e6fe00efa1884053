%% The External Term Format, printing and the order of terms.
-module(oracle_etf).
-export([terms/0, printing/0, order/0, modules/0, printed/1, key_order/2]).

%% Every so many modules also go through a collection at each safepoint.
-define(STRESS_EVERY, 40).

%% Whatever way OTP writes a term, it comes back `=:='. We write what `deterministic' writes,
%% in each minor version.
-spec terms() -> oracle:outcome().
terms() ->
    Exact = oracle_samples:fixed() ++ oracle_samples:live() ++ oracle_samples:large(),
    Terms = Exact ++ oracle_samples:random(1000),
    Ways = [{[], ["--stress-gc"]}, {[compressed], []}, {[{minor_version, 0}], []}],
    Back = fun({Options, Flags}) ->
        oracle:differences(Options, Terms, oracle:convert(file("terms", Terms, Options), Flags))
    end,
    Written = Exact ++ oracle_samples:spellings(),
    Convert = ["convert", file("exact", Written, []), "--to", "etf", "--minor-version"],
    Same = fun(Version) ->
        {0, Ours} = oracle:run("TERMHEAP", Convert ++ [integer_to_list(Version)]),
        bytes(Written, Version, Ours)
    end,
    Versions = [0, 1, 2],
    {length(Ways) * length(Terms) + length(Versions) * length(Written),
     lists:flatmap(Back, Ways) ++ lists:flatmap(Same, Versions)}.

-spec bytes([term()], 0..2, binary()) -> [term()].
bytes([], _, <<>>) ->
    [];
bytes([Term | Terms], Version, Ours) ->
    {_, Used} = binary_to_term(Ours, [used]),
    {Bytes, Rest} = split_binary(Ours, Used),
    Expected = term_to_binary(Term, [deterministic, {minor_version, Version}]),
    [{bytes, Version, Term, Bytes} || Bytes =/= Expected] ++ bytes(Terms, Version, Rest).

%% `Display' is `~w' with maps in key order.
-spec printing() -> oracle:outcome().
printing() ->
    All = oracle_samples:fixed() ++ oracle_samples:spellings() ++ oracle_samples:random(1000),
    {Terms, Texts} = lists:unzip([{Term, Text} || Term <- All, Text <- printed(Term)]),
    Ours = [Text || {Text, _, _} <- compare([{Term, []} || Term <- Terms])],
    {length(Terms), oracle:differences(printing, Texts, {ok, Ours})}.

%% Nothing for a term with an identifier, which OTP prints with a number of this VM's, nor for
%% one with a map inside a record, on which OTP 29.0 fails.
-spec printed(term()) -> [binary()].
printed(Term) ->
    Identifier = fun(T) -> is_pid(T) orelse is_port(T) orelse is_reference(T) end,
    Fails = fun(T) -> is_record(T) andalso oracle_samples:holds(fun is_map/1, T) end,
    [unicode:characters_to_binary(io_lib:format("~kw", [Term]))
     || not oracle_samples:holds(Identifier, Term), not oracle_samples:holds(Fails, Term)].

%% Each pair of terms compares alike by `<' and `==', and as map keys.
-spec order() -> oracle:outcome().
order() ->
    Terms = oracle_samples:fixed() ++ oracle_samples:live() ++ oracle_samples:random(100),
    Failures = [{A, B, {otp, Expected}, {ours, {Arithmetic, Key}}}
                || {A, Row} <- lists:zip(Terms, compare([{Term, Terms} || Term <- Terms])),
                   B <- Terms && Arithmetic <- element(2, Row) && Key <- element(3, Row),
                   Expected <- [{arithmetic_order(A, B), key_order(A, B)}],
                   Expected =/= {Arithmetic, Key}],
    {length(Terms) * length(Terms), Failures}.

-spec arithmetic_order(term(), term()) -> -1 | 0 | 1.
arithmetic_order(A, B) when A < B -> -1;
arithmetic_order(A, B) when A == B -> 0;
arithmetic_order(_, _) -> 1.

-spec key_order(term(), term()) -> -1 | 0 | 1.
key_order(A, B) -> arithmetic_order(#{A => []}, #{B => []}).

%% What the example `compare' says of each term and its others.
-spec compare([{term(), [term()]}]) -> [{binary(), [-1 | 0 | 1], [-1 | 0 | 1]}].
compare(Questions) ->
    {0, Answers} = oracle:run("COMPARE", [file("compare", Questions, [])]),
    oracle:decode_all(Answers).

%% The debug information of each of OTP's modules passes `inspect', and `convert' keeps it.
-spec modules() -> oracle:outcome().
modules() ->
    Beams = filelib:wildcard(filename:join(code:lib_dir(), "*/ebin/*.beam")),
    {length(Beams), oracle:parallel(fun module/1, lists:enumerate(Beams))}.

-spec module({pos_integer(), file:filename()}) -> [term()].
module({Number, Beam}) ->
    {ok, {Module, [{_, Chunk}]}} = beam_lib:chunks(Beam, ["Dbgi"]),
    Path = oracle:scratch(lists:concat([Number, "-", Module, ".etf"]), Chunk),
    Check = fun(Flags) ->
        Inspected = oracle:run("TERMHEAP", ["inspect", Path | Flags]),
        [{Module, Inspected} || element(1, Inspected) =/= 0]
            ++ oracle:differences(Module, [binary_to_term(Chunk)], oracle:convert(Path, Flags))
    end,
    Failures = lists:flatmap(Check, [[] | [["--stress-gc"] || Number rem ?STRESS_EVERY =:= 0]]),
    [ok = file:delete(Path) || Failures =:= []],
    Failures.

-spec file(string(), [term()], [term()]) -> file:filename().
file(Name, Terms, Options) ->
    oracle:scratch(Name ++ ".etf", [term_to_binary(Term, Options) || Term <- Terms]).
