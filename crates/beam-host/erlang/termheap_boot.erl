%% How the program and each process begin and end. Nothing here needs OTP.
-module(termheap_boot).
-include("stand_ins.hrl").

%% The first process: it starts main/1, and is then the group leader.
-spec boot() -> no_return().
boot() ->
    {Module, Arguments} = erase(program),
    register(user, self()),
    register(standard_error, spawn(fun() -> termheap_io:serve(standard_error, none) end)),
    {_, Main} = spawn_monitor(fun() -> main(Module, Arguments) end),
    fail(exit, termheap_io:serve(standard_io, Main), []).

-spec main(module(), [string()]) -> no_return().
main(Module, Arguments) ->
    try start_language(atom_to_list(Module), Arguments), Module:main(Arguments) of
        _ -> halt(0)
    catch
        Class:Reason:Trace -> fail(Class, Reason, Trace)
    end.

%% Elixir's library needs its application: for its settings, such as the time zones and the ports of URIs, and to
%% have the standard input give binaries.
-spec start_language(string(), [string()]) -> term().
start_language("Elixir." ++ _, Arguments) ->
    case code:which(elixir) of
        non_existing ->
            ok;
        Beam ->
            {ok, Text} = file:read_file(filename:rootname(Beam) ++ ".app"),
            {ok, Tokens, _} = erl_scan:string(unicode:characters_to_list(Text)),
            {ok, {application, elixir, Keys}} = erl_parse:parse_term(Tokens),
            application:set_env([{elixir, proplists:get_value(env, Keys, [])}]),
            true = unlink(element(2, elixir:start(normal, []))),
            elixir_config:put(argv, [unicode:characters_to_binary(Argument) || Argument <- Arguments])
    end;
start_language(_, _) -> ok.

%% Gives the exit reason.
'termheap:enter'(Fun) ->
    try Fun() of
        _ -> normal
    catch
        exit:Reason -> Reason;
        error:Reason:Trace -> crashed(Reason, Trace);
        throw:Value:Trace -> crashed({nocatch, Value}, Trace)
    end.

-spec crashed(term(), erlang:stacktrace()) -> {term(), erlang:stacktrace()}.
crashed(Reason, Trace) ->
    _ = termheap_logger:allows(error, []) andalso report("error in process " ++ pid_to_list(self()), Reason, Trace),
    {Reason, Trace}.

-spec fail(error | exit | throw, term(), erlang:stacktrace()) -> no_return().
fail(Class, Reason, Trace) ->
    report("exception " ++ atom_to_list(Class), Reason, Trace),
    halt(1).

-spec report(string(), term(), erlang:stacktrace()) -> [ok].
report(What, Reason, Trace) ->
    Why = case Trace of
        [First | _] when Reason =:= undef; Reason =:= notsup -> ": " ++ name(First) ++ " is not provided";
        _ -> ""
    end,
    termheap:complain("termheap-exec: " ++ What ++ ": " ++ termheap:text(Reason) ++ Why),
    [termheap:complain("  in " ++ name(Frame) ++ place(element(tuple_size(Frame), Frame))) || Frame <- Trace].

-spec name(tuple()) -> string().
name({Module, Name, Arguments, Place}) when is_list(Arguments) -> name({Module, Name, length(Arguments), Place});
name({Module, Name, Arity, _}) -> termheap:text(Module) ++ ":" ++ termheap:text(Name) ++ "/" ++ termheap:text(Arity);
name(Frame) -> termheap:text(element(1, Frame)).

-spec place(list()) -> string().
place([{file, File}, {line, Line} | _]) -> " (" ++ File ++ ":" ++ termheap:text(Line) ++ ")";
place(_) -> "".

'erlang:halt'() -> termheap:halt(0).
'erlang:halt'(Status) -> 'erlang:halt'(Status, []).
'erlang:halt'(Status, Options) when is_integer(Status), Status >= 0, is_list(Options) -> termheap:halt(Status band 255);
'erlang:halt'(abort, Options) when is_list(Options) -> termheap:halt(134);
'erlang:halt'(Slogan, Options) when is_list(Slogan), is_list(Options) -> termheap:complain(Slogan), termheap:halt(1);
'erlang:halt'(Status, Options) -> error(badarg, [Status, Options]).

'init:stop'() -> halt(0).
'init:stop'(Status) -> halt(Status).
'init:get_argument'(_) -> error.
'init:get_arguments'() -> [].
