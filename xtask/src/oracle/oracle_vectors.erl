%% The vectors that let the ordinary tests compare with OTP where there is none.
%%
%% A line of the codec's has `canonical' if we must write the same bytes and else `other', the bytes in
%% hexadecimal, and how OTP prints the term if that is the same in every VM.
-module(oracle_vectors).
-export([write/0, check/0]).

-spec files() -> [{file:filename(), [binary()]}].
files() -> [{oracle:setting("VECTORS"), lines()}, {oracle:setting("OPERATIONS"), oracle_ops:vectors()}].

-spec write() -> oracle:outcome().
write() ->
    Files = files(),
    [ok = file:write_file(Path, [[Line, $\n] || Line <- Lines]) || {Path, Lines} <- Files],
    {lists:sum([length(Lines) || {_, Lines} <- Files]), []}.

%% The committed files are what this OTP writes.
-spec check() -> oracle:outcome().
check() ->
    Files = files(),
    Differences = [oracle:differences(Path, Lines, {ok, committed(Path)}) || {Path, Lines} <- Files],
    {lists:sum([length(Lines) || {_, Lines} <- Files]), lists:append(Differences)}.

-spec committed(file:filename()) -> [binary()].
committed(Path) ->
    {ok, File} = file:read_file(Path),
    binary:split(File, [<<"\r\n">>, <<"\n">>], [global, trim]).

-spec lines() -> [binary()].
lines() ->
    Sorted = lists:sort(fun(A, B) -> oracle_etf:key_order(A, B) =< 0 end, oracle_samples:fixed()),
    Old = [0.1, -1.0e300, 5.0e-324, 'é', {ok, 'ā'}, fun lists:map/2],
    [~"# Written by `cargo xtask oracle --write-vectors`. The canonical terms are in key order."]
        ++ [line("canonical", Term, [deterministic]) || Term <- Sorted]
        ++ [line("other", Term, [{minor_version, 0}]) || Term <- Old]
        ++ [line("other", Term, [compressed]) || Term <- [<<7:800>>, lists:duplicate(50, ok)]].

-spec line(string(), term(), [term()]) -> binary().
line(Form, Term, Options) ->
    Hex = binary:encode_hex(term_to_binary(Term, Options), lowercase),
    iolist_to_binary([Form, $\s, Hex | [[$\s, Text] || Text <- oracle_etf:printed(Term)]]).
