%% Term text: we read what `file:consult/1' reads, refuse what it refuses, and it reads what we print.
-module(oracle_text).
-export([texts/0, apps/0]).

-define(BAD_INPUT, 65).

%% Each line of `texts.txt' is a file, in which `⏎' is a line feed and `␍' a carriage return.
-spec texts() -> oracle:outcome().
texts() ->
    {ok, Table} = file:read_file(oracle:setting("TEXTS")),
    Lines = binary:split(Table, [<<"\r\n">>, <<"\n">>], [global, trim_all]),
    Check = fun({Number, Line}) ->
        Text = string:replace(string:replace(Line, "⏎", "\n", all), "␍", "\r", all),
        Name = lists:concat([Number, ".txt"]),
        consult(Line, oracle:scratch(Name, unicode:characters_to_binary(Text)))
    end,
    Samples = oracle_samples:fixed() ++ oracle_samples:spellings() ++ oracle_samples:random(1000),
    Terms = [Term || Term <- Samples, not oracle_samples:holds(fun has_no_text/1, Term)],
    Path = oracle:scratch("samples.etf", lists:map(fun term_to_binary/1, Terms)),
    Failures = oracle:parallel(Check, lists:enumerate(Lines)) ++ read_back(samples, Path, Terms),
    {length(Lines) + length(Terms), Failures}.

-spec has_no_text(term()) -> boolean().
has_no_text(Fun) when is_function(Fun) -> erlang:fun_info(Fun, type) =:= {type, local};
has_no_text(T) -> is_pid(T) orelse is_port(T) orelse is_reference(T) orelse is_record(T).

-spec apps() -> oracle:outcome().
apps() ->
    Paths = filelib:wildcard(filename:join(code:lib_dir(), "*/ebin/*.{app,appup}")),
    {length(Paths), oracle:parallel(fun(Path) -> consult(Path, Path) end, Paths)}.

-spec consult(term(), file:filename()) -> [term()].
consult(Label, Path) ->
    case {file:consult(Path), oracle:convert(Path, [])} of
        {{ok, Terms}, {ok, Terms}} -> read_back(Label, Path, Terms);
        {{error, {_Line, _Module, _Cause}}, {?BAD_INPUT, _}} -> [];
        {{error, tokens}, {?BAD_INPUT, _}} -> [];
        {Expected, Found} -> [{Label, {otp, Expected}, {ours, Found}}]
    end.

%% OTP reads our text of the file as `Terms', and so do we.
-spec read_back(term(), file:filename(), [term()]) -> [term()].
read_back(Label, Path, Terms) ->
    case oracle:run("TERMHEAP", ["convert", Path, "--to", "text"]) of
        {0, Text} ->
            Printed = oracle:scratch(filename:basename(Path) ++ ".printed", Text),
            oracle:differences({printed, Label}, Terms, file:consult(Printed))
                ++ oracle:differences({reread, Label}, Terms, oracle:convert(Printed, []));
        Failure ->
            [{Label, Failure}]
    end.
